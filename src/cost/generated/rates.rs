const PER_NODE: f64 = 4000.0;
const fn rate(_kernel: Kernel) -> Rate {
    Rate { per_element: 0.1, per_mac: 0.02 }
}

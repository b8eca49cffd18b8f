//! Configs that hold on Arm as on x86-64.

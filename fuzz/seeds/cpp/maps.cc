OpVersionsMap Get() { return {{"Relu", {6, 13}}}; }
s.RegisterSelector(Get(), x);
r.RegisterSelectorAndAction(n, {{OpVersionsMapKey("Add", kOnnxDomain), {7}}});
const Pairs t{{"Add", {13}}};
IsSupportedOptypeVersionAndDomain(n, t[i].first, t[i].second);

#include "fusion.h"
bool f() { return IsSupportedOptypeVersionAndDomain(n, kOp, OLD(13)); }
// fusion.h
constexpr char kOp[] = "Relu";
#define OLD(last) {6, last}

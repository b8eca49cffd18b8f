#include "core/optimizer/fusion.h"

#define IS_OP(node, op, ...) graph_utils::IsSupportedOptypeVersionAndDomain(node, #op, {__VA_ARGS__})
#define KERNEL(version, name) class ONNX_OPERATOR_KERNEL_CLASS_NAME(kCpuExecutionProvider, kMSDomain, version, name)

KERNEL(1, Gelu);
class ONNX_OPERATOR_VERSIONED_TYPED_KERNEL_CLASS_NAME(kCpuExecutionProvider, kOnnxDomain, 1, 9, float, Scale);

constexpr const char* kRelu = "Relu";
static const InlinedVector<OperatorSetVersion> kVersions{6, 13};
static const OpVersionsAndSelector::OpVersionsMap kPools = {{"MaxPool", {12}}, {"AveragePool", {}}};

/* IsSupportedOptypeVersionAndDomain(node, "Commented", {1}) */
bool Matches(const Node& node, const std::string& name) {
  const char* text = R"x(a ) " string)x";
  std::vector<graph_utils::EdgeEndToMatch> path{{0, 0, "Add", {7, 14}, kOnnxDomain}, {0, 1, "Gelu", {1}, kMSDomain}};
#if defined(USE_ALL)
  if (IS_OP(node, Mul, 7, 13)) return true;  // 'quoted'
#endif
  return IsSupportedOptypeVersionAndDomain(node, kRelu, kVersions) ||
         graph_utils::IsSupportedOptypeVersionAndDomain(*node.InputNodesBegin(), "Conv",
                                                        {1, 11}, "") ||
         graph_utils::IsSupportedOptypeVersionAndDomain(node, name, {1});
}

#include "support/op_table/cases/families.hpp"
#include "support/op_table/plain/matrices.hpp"

namespace op_table {
namespace {

// The scale and shift of a normalisation, along dim 1.
Array per_channel(Ref x, Ref weight, Ref bias) {
  Shape shape(x.shape.size() - 1, 1);
  shape[0] = x.size(1);
  return each([](double value, double w, double b) { return value * w + b; }, x, reshaped(weight, shape),
              reshaped(bias, shape));
}

Array standardized_channels(Ref images) {
  const Int channels = images.size(1);
  const Int pixels = images.size(2) * images.size(3);
  const Array channels_last = transposed(reshaped(images, {images.size(0), channels, pixels}));
  const Array result = along(reshaped(channels_last, {images.size(0) * pixels, channels}), 0, standardized);
  return reshaped(transposed(reshaped(result, channels_last.shape)), images.shape);
}

Array unit_rows(Ref x) {
  const Array lengths = reduce(x, 1, [](const Lane& lane) { return p_norm(lane, 2); });
  return each(std::divides<>(), x, reshaped(lengths, {x.size(0), 1}));
}

Array attend(Ref query, Ref key, Ref value, Ref bias) {
  const auto score = [scale = 1 / std::sqrt(query.size(2))](double product, double shift) {
    return scale * product + shift;
  };
  return multiply(along(each(score, multiply(query, transposed(key)), bias), 2, probabilities), value);
}

Array mean_of(Ref x) { return number(average(x.values)); }

Array negated_picks(Ref x, Ref classes) {
  return generate({x.size(0)}, [&](Int i) { return -x(i, classes.integer(i)); });
}

double huber(double error, double delta) {
  return std::abs(error) < delta ? error * error / 2 : delta * (std::abs(error) - delta / 2);
}

double surprise(double p, double target) { return -target * std::log(p) - (1 - target) * std::log(1 - p); }

}  // namespace

Cases layer_cases() {
  return {
      {"batch_norm",
       {real({kN, kK, 4, 5}), real({kK}), real({kK})},
       [](In x, In w, In b) { return batch_norm(x, w, b, {}, {}, true); },
       [](Ref x, Ref w, Ref b) { return per_channel(standardized_channels(x), w, b); }},
      {"batch_norm of rows",
       {real()},
       [](In x) { return batch_norm(x, {}, {}, {}, {}, true); },
       [](Ref x) { return along(x, 0, standardized); }},
      {"batch_norm inference",
       {real(), real({kM}), real({kM})},
       [](In x, In w, In b) {
         return batch_norm(x, w, b, full_like(w, 0.5), full_like(w, 3), false, 0.1, 1);
       },
       [](double x, double w, double b) { return (x - 0.5) / 2 * w + b; }},
      {"instance_norm",
       {real({kN, kK, 9}), real({kK}), real({kK})},
       [](In x, In w, In b) { return instance_norm(x, w, b); },
       [](Ref x, Ref w, Ref b) { return per_channel(along(x, 2, standardized), w, b); }},
      {"group_norm",
       {real({kN, 4, kK}), real({4}), real({4})},
       [](In x, In w, In b) { return group_norm(x, 2, w, b); },
       [](Ref x, Ref w, Ref b) {
         return per_channel(
             reshaped(along(reshaped(x, {x.size(0), 2, 2 * x.size(2)}), 2, standardized), x.shape), w, b);
       }},
      {"layer_norm",
       {real(), real({kM}), real({kM})},
       [](In x, In w, In b) { return layer_norm(x, x.size(1), w, b); },
       [](Ref x, Ref w, Ref b) { return per_channel(along(x, 1, standardized), w, b); }},
      {"rms_norm",
       {real(), real({kM})},
       [](In x, In w) { return rms_norm(x, x.size(1), w, 0.0); },
       [](Ref x, Ref w) {
         return each([&](double unit, double scale) { return unit * std::sqrt(x.size(1)) * scale; },
                     unit_rows(x), w);
       }},
      {"normalize", {real()}, [](In x) { return normalize(x); }, [](Ref x) { return unit_rows(x); }},
      {"cosine_similarity",
       {real(), real()},
       [](In x, In y) { return cosine_similarity(x, y); },
       [](Ref x, Ref y) { return reduce(each(std::multiplies<>(), unit_rows(x), unit_rows(y)), 1, total); }},
      {"scaled_dot_product_attention",
       {real({2, kN, 4}), real({2, kM, 4}), real({2, kM, 3})},
       [](In q, In k, In v) { return scaled_dot_product_attention(q, k, v); },
       [](Ref q, Ref k, Ref v) { return attend(q, k, v, number(0)); }},
      {"scaled_dot_product_attention causal",
       {real({2, kN, 4}), real({2, kN, 4}), real({2, kN, kK})},
       [](In q, In k, In v) { return scaled_dot_product_attention(q, k, v, {}, 0, true); },
       [](Ref q, Ref k, Ref v) {
         return attend(
             q, k, v, generate({q.size(1), k.size(1)}, [&](Int i, Int j) { return j <= i ? 0 : -INFINITY; }));
       }},
      {"scaled_dot_product_attention with bias",
       {real({2, kN, 4}), real({2, kK, 4}), real({2, kK, 3}), real({kN, kK})},
       [](In q, In k, In v, In bias) { return scaled_dot_product_attention(q, k, v, bias); },
       [](Ref q, Ref k, Ref v, Ref bias) { return attend(q, k, v, bias); }},
  };
}

Cases loss_cases() {
  return {
      {"cross_entropy",
       {real(), below(kM, {kN})},
       [](In x, In y) { return cross_entropy(x, y); },
       [](Ref x, Ref y) { return mean_of(negated_picks(along(x, 1, log_probabilities), y)); }},
      {"cross_entropy smoothed",
       {real(), below(kM, {kN})},
       [](In x, In y) { return cross_entropy(x, y, {}, Reduction::None, -100, 0.25); },
       [](Ref x, Ref y) {
         const Array logs = along(x, 1, log_probabilities);
         return each([](double picked, double mean) { return 0.75 * picked - 0.25 * mean; },
                     negated_picks(logs, y), reduce(logs, 1, average));
       }},
      {"cross_entropy of probabilities",
       {real(), probability()},
       [](In x, In y) { return cross_entropy(x, y, {}, Reduction::None); },
       [](Ref x, Ref y) {
         return reduce(each([](double logarithm, double p) { return -logarithm * p; },
                            along(x, 1, log_probabilities), y),
                       1, total);
       }},
      {"nll_loss",
       {real(), below(kM, {kN})},
       [](In x, In y) { return nll_loss(x, y, {}, Reduction::Sum); },
       [](Ref x, Ref y) { return number(total(negated_picks(x, y).values)); }},
      {"mse_loss",
       {real(), real()},
       [](In x, In y) { return mse_loss(x, y); },
       [](Ref x, Ref y) {
         return mean_of(each([](double a, double b) { return (a - b) * (a - b); }, x, y));
       }},
      {"l1_loss",
       {real(), real()},
       [](In x, In y) { return l1_loss(x, y); },
       [](Ref x, Ref y) { return mean_of(each([](double a, double b) { return std::abs(a - b); }, x, y)); }},
      {"smooth_l1_loss",
       {real(), real()},
       [](In x, In y) { return smooth_l1_loss(x, y, Reduction::None, 0.5); },
       [](double x, double y) { return huber(x - y, 0.5) / 0.5; }},
      {"huber_loss",
       {real(), real()},
       [](In x, In y) { return huber_loss(x, y, Reduction::None, 1.5); },
       [](double x, double y) { return huber(x - y, 1.5); }},
      {"kl_div",
       {real(), probability()},
       [](In x, In y) { return kl_div(x, y, Reduction::None); },
       [](double x, double y) { return y * (std::log(y) - x); }},
      {"binary_cross_entropy",
       {probability(), probability()},
       [](In x, In y) { return binary_cross_entropy(x, y, {}, Reduction::None); },
       [](double x, double y) { return surprise(x, y); }},
      {"binary_cross_entropy_with_logits",
       {real(), probability()},
       [](In x, In y) { return binary_cross_entropy_with_logits(x, y, {}, {}, Reduction::None); },
       [](double x, double y) { return surprise(logistic(x), y); }},
  };
}

}  // namespace op_table

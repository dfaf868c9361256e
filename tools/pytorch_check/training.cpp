// Distributions, optimisers, schedules and transforms of images. The Python names are those of training.py.
#include <sstream>

#include "pytorch_check/case_forms.hpp"

namespace pytorch_check {
namespace {

using namespace eagre::distributions;
using namespace eagre::optim;
using In = const Tensor&;

Tensor fact(const std::string& name, const Distribution& p, const Distribution& q, In value) {
  if (name == "log_prob") return p.log_prob(value);
  if (name == "cdf") return p.cdf(value);
  if (name == "icdf") return p.icdf(value);
  if (name == "entropy") return p.entropy();
  if (name == "mean") return p.mean();
  return name == "variance" ? p.variance() : kl_divergence(p, q);
}

// `twin` is written in `a` and `b`. The inputs are a value and those two.
Case facts(const std::string& twin, const std::string& names, std::string inputs,
           AnyDistribution (*make)(In a, In b)) {
  return function(std::move(inputs), "facts(lambda a, b: D." + twin + ", '" + names + "', *x)",
                  [=](TensorList x) {
                    const AnyDistribution p = make(x[1], x[2]), q = make(x[1].flip(0), x[2].flip(0));
                    std::vector<Tensor> results;
                    std::istringstream words(names);
                    for (std::string name; words >> name;) results.push_back(fact(name, *p, *q, x[0]));
                    return results;
                  });
}

Tensor positive_definite(In x) { return matmul(x, x.mT()) + eye(3, x.dtype()); }

template <class Kind, class Options>
Case descent(const std::string& name, const std::string& arguments, const Options& options,
             const std::string& shape = "5, 7") {
  return function("randn(" + shape + "), randn(12, " + shape + ")",
                  "descent(lambda p: optim." + name + "(p, " + arguments + "), *x)", [options](TensorList x) {
                    const Tensor weight = x[0].detach().clone();
                    Kind optimizer({weight}, options);
                    for (In gradient : x[1].detach().unbind()) {
                      weight.mutable_grad() = gradient;
                      optimizer.step();
                    }
                    return std::vector{weight};
                  });
}

Case average(const std::string& twin, std::optional<double> decay) {
  return function("randn(6, 3)", "average(" + twin + ", *x)", [decay](TensorList x) {
    ParameterList model{Parameter(x[0][0].clone())};
    AveragedModel averaged(model, {.decay = decay});
    for (In weight : x[0].detach().unbind()) {
      model[0] = weight;
      averaged.update_parameters(model);
    }
    return std::vector{averaged.module[0].detach()};
  });
}

// `twin` is written in the optimiser `o`.
Case rates(const std::string& twin, LRScheduler (*make)(Optimizer&)) {
  return function("zeros(1)", "rates(lambda o: S." + twin + ", 20)", [make](TensorList x) {
    SGD optimizer({zeros(1)}, {.lr = 2, .momentum = 0.5});
    LRScheduler schedule = make(optimizer);
    std::vector<double> rows;
    for (int step = 0; step < 20; ++step, schedule.step())
      rows.insert(rows.end(), {optimizer.lr(), optimizer.options().momentum});
    return std::vector{tensor(rows).view({-1, 2}).to(x[0].dtype())};
  });
}

Case transformed(const std::string& twin, const data::ImageTransform& transform) {
  return function("rand(2, 3, 11, 16)", "vision()." + twin + "(*x)",
                  [transform](TensorList x) { return std::vector{transform(x[0])}; });
}

}  // namespace

std::vector<Case> densities() {
  using Any = AnyDistribution;
  const std::string all = "log_prob entropy mean variance kl", with_cdf = all + " cdf icdf";
  constexpr auto kShares = "rand(5, 1, 3) * 0.9 + 0.05, rand(4, 3) * 4 + 0.2, rand(3) * 4 + 0.2";
  constexpr auto kVectors = "randn(5, 1, 3), randn(4, 3), randn(4, 3, 3)";
  return {
      facts("Normal(a, b)", with_cdf, kShares, [](In a, In b) -> Any { return Normal(a, b); }),
      facts("Uniform(-a, b + 1)", "log_prob entropy mean variance cdf icdf", kShares,
            [](In a, In b) -> Any { return Uniform(-a, b + 1); }),
      facts("Laplace(a - 2, b)", with_cdf, kShares, [](In a, In b) -> Any { return Laplace(a - 2, b); }),
      facts("LogNormal(a - 2, b / 4)", with_cdf, kShares,
            [](In a, In b) -> Any { return LogNormal(a - 2, b / 4); }),
      facts("Exponential(a + b)", with_cdf, kShares, [](In a, In b) -> Any { return Exponential(a + b); }),
      facts("Gamma(a, b)", all, kShares, [](In a, In b) -> Any { return Gamma(a, b); }),
      facts("Beta(a, b)", all, kShares, [](In a, In b) -> Any { return Beta(a, b); }),
      facts("StudentT(a + 2, b, a)", "log_prob entropy mean variance", kShares,
            [](In a, In b) -> Any { return StudentT(a + 2, b, a); }),
      facts("Poisson(a * b)", "log_prob mean variance kl",
            "randint(9, (5, 1, 3)), rand(4, 3) * 9, rand(3) + 1",
            [](In a, In b) -> Any { return Poisson(a * b); }),
      facts("OneHotCategorical(logits=a + b)", all,
            "functional.one_hot(randint(3, (5, 1)), 3), randn(4, 3), randn(3)",
            [](In a, In b) -> Any { return OneHotCategorical({.logits = a + b}); }),
      facts("Dirichlet(a * b)", all, "randn(5, 1, 3).softmax(-1), rand(4, 3) * 4 + 0.2, rand(3) + 1",
            [](In a, In b) -> Any { return Dirichlet(a * b); }),
      facts("MultivariateNormal(a, b @ b.mT + eye(3))", all, kVectors,
            [](In a, In b) -> Any {
              return MultivariateNormal(a, {.covariance_matrix = positive_definite(b)});
            }),
      facts("MultivariateNormal(a, precision_matrix=b[0] @ b[0].mT + eye(3))", all, kVectors,
            [](In a, In b) -> Any {
              return MultivariateNormal(a, {.precision_matrix = positive_definite(b[0])});
            }),
      facts("MultivariateNormal(a[0], scale_tril=(b @ b.mT + eye(3)).tril())", all, kVectors,
            [](In a, In b) -> Any {
              return MultivariateNormal(a[0], {.scale_tril = positive_definite(b).tril()});
            }),
      facts("Independent(D.Beta(a, b), 1)", all, kShares,
            [](In a, In b) -> Any { return Independent(Beta(a, b), 1); }),
      facts("MixtureSameFamily(D.Categorical(logits=a), D.Normal(b, b.exp()))", "log_prob mean variance cdf",
            "randn(5, 1), randn(4, 3), randn(4, 3)",
            [](In a, In b) -> Any {
              return MixtureSameFamily(Categorical({.logits = a}), Normal(b, b.exp()));
            }),
      facts("MixtureSameFamily(D.Categorical(logits=a[:, 0]), D.MultivariateNormal(a, b @ b.mT + eye(3)))",
            "log_prob mean variance", kVectors,
            [](In a, In b) -> Any {
              return MixtureSameFamily(Categorical({.logits = a.select(1, 0)}),
                                       MultivariateNormal(a, {.covariance_matrix = positive_definite(b)}));
            }),
      facts("TransformedDistribution(D.Independent(D.Normal(a, b), 1), [D.TanhTransform(), "
            "D.AffineTransform(0.5, -b - 1)])",
            "log_prob", kShares,
            [](In a, In b) -> Any {
              return TransformedDistribution(Independent(Normal(a, b), 1),
                                             {TanhTransform(), AffineTransform(0.5, -b - 1)});
            }),
      facts("TransformedDistribution(D.Gamma(a, b), [D.ExpTransform(), D.AffineTransform(-9, 1), "
            "D.SoftplusTransform()])",
            "log_prob", kShares,
            [](In a, In b) -> Any {
              return TransformedDistribution(Gamma(a, b),
                                             {ExpTransform(), AffineTransform(-9, 1), SoftplusTransform()});
            }),
      facts("TransformedDistribution(D.Laplace(a, b), D.SigmoidTransform())", "log_prob", kShares,
            [](In a, In b) -> Any { return TransformedDistribution(Laplace(a, b), {SigmoidTransform()}); }),
  };
}

std::vector<Case> descents() {
  return {
      descent<RAdam>("RAdam", "0.1, weight_decay=0.1", RAdamOptions{.lr = 0.1, .weight_decay = 0.1}),
      descent<RAdam>("RAdam", "0.1, (0.5, 0.9), 0.01, 0.1, True, maximize=True",
                     RAdamOptions{0.1, {0.5, 0.9}, 0.01, 0.1, true, true}),
      descent<NAdam>("NAdam", "weight_decay=0.1", NAdamOptions{.weight_decay = 0.1}),
      descent<NAdam>("NAdam", "0.1, (0.5, 0.9), 0.01, 0.1, 2, True, maximize=True",
                     NAdamOptions{0.1, {0.5, 0.9}, 0.01, 0.1, 2, true, true}),
      descent<Adadelta>("Adadelta", "", AdadeltaOptions{}),
      descent<Adadelta>("Adadelta", "0.5, 0.7, 0.01, 0.1, maximize=True",
                        AdadeltaOptions{0.5, 0.7, 0.01, 0.1, true}),
      descent<Adafactor>("Adafactor", "", AdafactorOptions{}),
      descent<Adafactor>("Adafactor", "weight_decay=0.1", AdafactorOptions{.weight_decay = 0.1}, "9"),
      descent<Adafactor>("Adafactor", "0.4, -0.5, (0.9, 2), 1.1, 0.1, maximize=True",
                         AdafactorOptions{0.4, -0.5, {0.9, 2}, 1.1, 0.1, true}, "2, 3, 4"),
      descent<Muon>("Muon", "0.1", MuonOptions{.lr = 0.1}, "7, 5"),
      descent<Muon>("Muon", "0.1, 0, 0.5, False, (2, -1.5, 0.5), ns_steps=3, adjust_lr_fn='match_rms_adamw'",
                    MuonOptions{0.1, 0, 0.5, false, {2, -1.5, 0.5}, 1e-7, 3, "match_rms_adamw"}),
      average("None", std::nullopt),
      average("0.9", 0.9),
  };
}

std::vector<Case> schedules() {
  using Made = LRScheduler;
  return {
      rates("OneCycleLR(o, 0.5, 20)", [](Optimizer& o) -> Made { return OneCycleLR(o, 0.5, 20); }),
      rates("OneCycleLR(o, 3, 20, pct_start=0.33, anneal_strategy='linear', three_phase=True)",
            [](Optimizer& o) -> Made {
              return OneCycleLR(o, 3, 20,
                                {.pct_start = 0.33, .anneal_strategy = "linear", .three_phase = true});
            }),
      rates("CosineAnnealingWarmRestarts(o, 6)",
            [](Optimizer& o) -> Made { return CosineAnnealingWarmRestarts(o, 6); }),
      rates("CosineAnnealingWarmRestarts(o, 2, 2, 0.1)",
            [](Optimizer& o) -> Made { return CosineAnnealingWarmRestarts(o, 2, 2, 0.1); }),
      rates("SequentialLR(o, [S.LinearLR(o), S.CosineAnnealingLR(o, 9), S.ConstantLR(o, 0.1, 2)], [4, 15])",
            [](Optimizer& o) -> Made {
              return SequentialLR(o, {LinearLR(o), CosineAnnealingLR(o, 9), ConstantLR(o, 0.1, 2)}, {4, 15});
            }),
  };
}

std::vector<Case> image_transforms() {
  using namespace data;
  return {
      transformed("Resize(5)", Resize(5)),
      transformed("Resize(13, antialias=False)", Resize(13, {.antialias = false})),
      transformed("Resize((4, 20), vision().InterpolationMode.BICUBIC)",
                  Resize({4, 20}, {.interpolation = "bicubic"})),
      transformed("Resize(7, vision().InterpolationMode.NEAREST)", Resize(7, {.interpolation = "nearest"})),
      transformed("CenterCrop((4, 7))", CenterCrop({4, 7})),
      transformed("CenterCrop(14)", CenterCrop(14)),
      transformed("RandomCrop((15, 20), 2, padding_mode='reflect')",
                  RandomCrop({15, 20}, {.padding = 2, .padding_mode = "reflect"})),
      transformed("RandomResizedCrop(6, (1, 1), (0.5, 0.9))", RandomResizedCrop(6, {{1, 1}, {0.5, 0.9}})),
      transformed("RandomHorizontalFlip(1)", RandomHorizontalFlip(1)),
      transformed("RandomVerticalFlip(1)", RandomVerticalFlip(1)),
      transformed("Normalize((0.1, 0.2, 0.3), (0.4, 0.5, 0.6))", Normalize({0.1, 0.2, 0.3}, {0.4, 0.5, 0.6})),
  };
}

}  // namespace pytorch_check

// Sequential, the lists and dictionaries, AnyModule and Functional.
#include "toolkit/torch/program.hpp"

namespace programs::containers {

struct ScaleImpl : nn::Module {
  Tensor forward(const Tensor& x, double factor = 2) { return x * factor * sign; }

  double sign = -1;

 protected:
  FORWARD_HAS_DEFAULT_ARGS({1, nn::AnyValue(2.0)})
};
TORCH_MODULE(Scale);

struct StackImpl : nn::SequentialImpl {
  using SequentialImpl::SequentialImpl;
  Tensor forward(const Tensor& x) { return SequentialImpl::forward(x); }
};
TORCH_MODULE(Stack);

void sequences(Run& run) {
  nn::Sequential model(nn::Linear(3, 4), nn::Functional(torch::leaky_relu, 0.2), Scale(),
                       Stack(nn::Linear(4, 4), nn::Tanh()));
  model->push_back("last", nn::Functional([](const Tensor& x) { return x.softmax(1); }));
  run.show("sequential", filled(model)->forward(wave({2, 3})));
  run.say(model->size(), model->named_parameters().keys(), model->at<nn::LinearImpl>(0).weight.sizes(),
          model[0]->name());
  Tensor x = wave({2, 3});
  for (nn::AnyModule& layer : *model) x = layer.forward(x);
  run.show("one by one", x);

  nn::Sequential named({{"fc", nn::Linear(3, 2)}, {"relu", nn::ReLU(true)}});
  nn::Sequential twin(std::dynamic_pointer_cast<nn::SequentialImpl>(filled(named)->clone()));
  nn::init::ones_(named->ptr<nn::LinearImpl>(0)->weight);
  twin->extend(*nn::Sequential(nn::Sigmoid()));
  run.show("clone", twin->forward(wave({2, 3})));
  run.say(named);

  nn::Sequential recurrent(nn::Linear(3, 2), nn::GRU(2, 2));
  run.show("a tuple", std::get<1>(filled(recurrent)->forward<std::tuple<Tensor, Tensor>>(wave({4, 1, 3}))));
  run.refusal("another result", [&] { recurrent->forward(wave({4, 1, 3})); });
  run.refusal("nothing to call", [] { nn::Sequential()->forward(wave({1})); });
}

void collections(Run& run) {
  nn::ModuleList list(nn::Linear(3, 3), nn::Linear(3, 3));
  list->push_back(nn::Linear(3, 1));
  run.say(filled(list), list->clone()->parameters().size(), list[2]->as<nn::Conv2d>() == nullptr);
  list->insert(0, filled(nn::Linear(2, 3)));
  Tensor x = wave({2, 2});
  for (const auto& layer : *list) x = layer->as<nn::Linear>()->forward(x);
  run.show("list", x);

  nn::ModuleDict heads(std::vector<std::pair<std::string, std::shared_ptr<nn::Module>>>{
      {"value", nn::Linear(2, 1).ptr()}, {"policy", nn::Linear(2, 3).ptr()}});
  run.show("dictionary", filled(heads)["policy"]->as<nn::Linear>()->forward(wave({1, 2})));
  run.say(heads->keys(), heads->contains("value"), heads->at<nn::LinearImpl>("value").bias.sizes());

  nn::ParameterList weights;
  weights->append(wave({2}).requires_grad_());
  weights->append(wave({3}));
  nn::ParameterDict scales;
  scales->insert("a", wave({4}).requires_grad_());
  run.say(weights->named_parameters().keys(), weights[1].requires_grad(), scales->keys(),
          scales["a"].sizes());
}

void main(Run& run) {
  sequences(run);
  collections(run);
  nn::AnyModule any(Scale{});
  run.show("any", any.forward(wave({2}), 3.0));
  run.say(any.get<Scale>()->sign, any.is_empty(), nn::AnyModule().is_empty());
  run.refusal("another argument", [&] { any.forward(wave({2}), 3); });
  run.refusal("too many", [&] { any.forward(wave({2}), 3.0, 3.0); });
}

const Register registered{"containers", main};

}  // namespace programs::containers

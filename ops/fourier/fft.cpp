// Fourier transforms. One primitive transforms one dimension, and the gradient of each form is another form.
#include "ops/fourier/fft.hpp"

#include <cmath>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/fourier/fourier.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/reduction/sum.hpp"

namespace eagre {
namespace ops {
namespace {

using core::impl;
using core::Shape;

// What becomes of the last dimension: its signal is complex, or is real and has half a spectrum.
enum class Form : uint8_t { Complex, ToBins, FromBins };

// Attributes: the dimension, the `Form`, and whether it is the adjoint of another transform. That inverts a
// complex one. Of a real one it changes the weight of the paired bins, since only `FromBins` counts them
// twice. Inputs: x, the length of the signal, the scale, and perhaps a window that multiplies a real signal
// along the last dimension.
struct Fourier final : Primitive {
  constexpr Fourier() : Primitive("fft") {}

  static Form form_of(IntArrayRef attributes) { return static_cast<Form>(attributes[1]); }
  static int64_t length_of(const Call& call) { return core::ints_of(call.inputs[1])[0]; }

  void infer(const Call& call, Outputs outputs) const override {
    const core::TensorImpl& x = impl(call.inputs[0]);
    const Form form = form_of(call.attributes);
    Shape sizes = x.sizes;
    sizes[call.attributes[0]] = form == Form::ToBins ? length_of(call) / 2 + 1 : length_of(call);
    outputs[0] = core::placeholder(
        sizes, form == Form::FromBins ? real_type_of(x.dtype) : complex_type_of(x.dtype), name());
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::allocate(outputs[0]);
    if (outputs[0].numel() == 0) return;
    const Form form = form_of(call.attributes);
    const bool is_adjoint = call.attributes[2] != 0;
    kernels::fourier_transform(outputs[0], call.inputs[0],
                               {.dim = call.attributes[0],
                                .length = length_of(call),
                                .is_inverse = form == Form::Complex ? is_adjoint : form == Form::FromBins,
                                .scale = *core::data<double>(call.inputs[2]),
                                .paired_scale = !is_adjoint            ? 1
                                                : form == Form::ToBins ? 2
                                                                       : 0.5,
                                .window = call.inputs[3].defined() ? row_major(call.inputs[3]) : Tensor()});
  }
  void gradient(const Backward& backward) const override {
    const Form form = form_of(backward.attributes);
    const Form adjoint = form == Form::Complex ? form : form == Form::ToBins ? Form::FromBins : Form::ToBins;
    const Tensor &x = backward.inputs[0], &length = backward.inputs[1], &scale = backward.inputs[2];
    const ir::Attributes turned{backward.attributes[0], static_cast<int64_t>(adjoint),
                                1 - backward.attributes[2]};
    if (backward.wants(0))
      backward.set(0, apply<Fourier>(turned, backward.dy(), length, scale, backward.inputs[3]));
    if (!backward.wants(3)) return;
    const Tensor terms =
        form == Form::ToBins
            ? x * apply<Fourier>(turned, backward.dy(), length, scale, Tensor())
            : backward.dy() * apply<Fourier>(backward.attributes, x, length, scale, Tensor());
    backward.set(3, unbroadcast(terms, core::first_dims(terms.dim() - 1), 1));
  }
  bool batch(Batching& batching) const override {
    const ir::Inputs inputs = batching.call.inputs;
    const ir::Attributes attributes = batching.shifted_dims(1);
    const Tensor x = batching.input(0);
    if (!batching.is_mapped(3)) return batching.repeat(attributes, {x, inputs[1], inputs[2], inputs[3]});
    const auto transformed = [&](const Tensor& signals) {
      return apply<Fourier>(attributes, signals, inputs[1], inputs[2], Tensor());
    };
    const Tensor windows = batching.aligned(3);
    return batching.finish(form_of(attributes) == Form::ToBins ? transformed(x * windows)
                                                               : transformed(x) * windows);
  }
};

// One of the public transforms.
class Request {
 public:
  Request(std::string_view op, Form form, bool is_inverse, fft::Norm norm, Tensor window = {})
      : op_(op), form_(form), is_inverse_(is_inverse), window_(std::move(window)) {
    const std::string_view name = norm.value_or("backward");
    if (name != "backward" && name != "forward" && name != "ortho")
      fail(op, R"(norm must be "backward", "forward" or "ortho", got ")", name, "\"");
    power_ = name == "ortho" ? -0.5 : is_inverse == (name == "backward") ? -1 : 0;
  }

  Tensor along(const Tensor& self, std::optional<int64_t> length, int64_t dim) const {
    if (length && *length < 1) fail(op_, "expected a length of at least 1, got ", *length);
    return over(self, length ? IntArrayRef(*length) : IntArrayRef(), dim);
  }

  Tensor over(const Tensor& self, IntArrayRef given_lengths, IntArrayRef given_dims) const {
    const Shape dims = checked_dims(self, given_lengths, given_dims);
    const Shape lengths = checked_lengths(self, given_lengths, dims);
    Tensor x = converted(self);
    // The real transforms exist in one direction each. The other is that of the conjugate.
    const bool conjugates = form_ != Form::Complex && is_inverse_ != (form_ == Form::FromBins);
    if (conjugates && form_ == Form::FromBins) x = conj(x);
    const size_t last = dims.size() - 1;
    if (form_ == Form::ToBins) x = step(x, form_, dims[last], lengths[last]);
    for (size_t i = 0; i < dims.size() - (form_ == Form::Complex ? 0 : 1); ++i)
      x = step(x, Form::Complex, dims[i], lengths[i]);
    if (form_ == Form::FromBins) x = step(x, form_, dims[last], lengths[last]);
    return conjugates && form_ == Form::ToBins ? conj(x) : x;
  }

 private:
  Shape checked_dims(const Tensor& self, IntArrayRef lengths, IntArrayRef given) const {
    if (self.dim() == 0) fail(op_, "cannot transform a 0-d tensor");
    if (std::ssize(lengths) > self.dim() ||
        (!lengths.empty() && !given.empty() && lengths.size() != given.size()))
      fail(op_, "the lengths ", lengths, " do not match the dimensions ", given, " of ", self.sizes());
    core::dim_set(op_, given, self.dim());
    Shape dims;
    for (const int64_t dim : given) dims.push_back(core::wrap_dim(op_, dim, self.dim()));
    for (int64_t dim = lengths.empty() ? 0 : self.dim() - std::ssize(lengths);
         given.empty() && dim < self.dim(); ++dim)
      dims.push_back(dim);
    return dims;
  }

  Shape checked_lengths(const Tensor& self, IntArrayRef given, IntArrayRef dims) const {
    Shape lengths;
    for (size_t i = 0; i < dims.size(); ++i) {
      const int64_t size = self.size(dims[i]);
      const bool is_halved = form_ == Form::FromBins && i + 1 == dims.size();
      const int64_t length = !given.empty() && given[i] != -1 ? given[i] : is_halved ? 2 * (size - 1) : size;
      if (length < 1 || length > kernels::kLongestTransform)
        fail(op_, "expected a length from 1 to ", kernels::kLongestTransform, " for dimension ", dims[i],
             " of ", self.sizes(), ", got ", length);
      lengths.push_back(length);
    }
    return lengths;
  }

  Tensor converted(const Tensor& self) const {
    if (form_ != Form::ToBins) return to(self, complex_type_of(self.dtype()));
    if (self.is_complex()) fail(op_, "expected a real tensor, got ", self.dtype());
    return to(self, promote_types(self.dtype(), kFloat32));
  }

  Tensor step(Tensor x, Form form, int64_t dim, int64_t length) const {
    const int64_t wanted = form == Form::FromBins ? length / 2 + 1 : length;
    if (x.size(dim) > wanted) x = narrow(x, dim, 0, wanted);
    if (x.size(dim) < wanted) {
      Shape margins(2 * (x.dim() - dim), 0);
      margins.back() = wanted - x.size(dim);
      x = constant_pad_nd(x, margins, 0);
    }
    const bool inverts =
        form == Form::Complex && (form_ == Form::Complex ? is_inverse_ : form_ == Form::FromBins);
    return apply<Fourier>({dim, static_cast<int64_t>(form), int64_t{inverts}}, x, core::ints(length),
                          core::constant(std::pow(static_cast<double>(length), power_), kFloat64), window_);
  }

  std::string_view op_;
  Form form_;
  bool is_inverse_;
  Tensor window_;
  double power_;  // Each dimension is scaled by this power of its length.
};

}  // namespace

Tensor windowed_rfft(const Tensor& frames, const Tensor& window, fft::Norm norm) {
  return Request("stft", Form::ToBins, false, norm, window).along(frames, {}, -1);
}

}  // namespace ops

namespace fft {

using ops::Form, ops::Request;

Tensor fft(const Tensor& self, std::optional<int64_t> n, int64_t dim, Norm norm) {
  return Request("fft", Form::Complex, false, norm).along(self, n, dim);
}
Tensor ifft(const Tensor& self, std::optional<int64_t> n, int64_t dim, Norm norm) {
  return Request("ifft", Form::Complex, true, norm).along(self, n, dim);
}
Tensor rfft(const Tensor& self, std::optional<int64_t> n, int64_t dim, Norm norm) {
  return Request("rfft", Form::ToBins, false, norm).along(self, n, dim);
}
Tensor irfft(const Tensor& self, std::optional<int64_t> n, int64_t dim, Norm norm) {
  return Request("irfft", Form::FromBins, true, norm).along(self, n, dim);
}
Tensor hfft(const Tensor& self, std::optional<int64_t> n, int64_t dim, Norm norm) {
  return Request("hfft", Form::FromBins, false, norm).along(self, n, dim);
}
Tensor ihfft(const Tensor& self, std::optional<int64_t> n, int64_t dim, Norm norm) {
  return Request("ihfft", Form::ToBins, true, norm).along(self, n, dim);
}

Tensor fft2(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("fft2", Form::Complex, false, norm).over(self, s, dim);
}
Tensor ifft2(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("ifft2", Form::Complex, true, norm).over(self, s, dim);
}
Tensor rfft2(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("rfft2", Form::ToBins, false, norm).over(self, s, dim);
}
Tensor irfft2(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("irfft2", Form::FromBins, true, norm).over(self, s, dim);
}
Tensor hfft2(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("hfft2", Form::FromBins, false, norm).over(self, s, dim);
}
Tensor ihfft2(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("ihfft2", Form::ToBins, true, norm).over(self, s, dim);
}

Tensor fftn(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("fftn", Form::Complex, false, norm).over(self, s, dim);
}
Tensor ifftn(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("ifftn", Form::Complex, true, norm).over(self, s, dim);
}
Tensor rfftn(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("rfftn", Form::ToBins, false, norm).over(self, s, dim);
}
Tensor irfftn(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("irfftn", Form::FromBins, true, norm).over(self, s, dim);
}
Tensor hfftn(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("hfftn", Form::FromBins, false, norm).over(self, s, dim);
}
Tensor ihfftn(const Tensor& self, IntArrayRef s, IntArrayRef dim, Norm norm) {
  return Request("ihfftn", Form::ToBins, true, norm).over(self, s, dim);
}

}  // namespace fft
}  // namespace eagre

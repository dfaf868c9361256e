#include "support/op_table/cases/mixed.hpp"
#include "support/op_table/plain/matrices.hpp"

namespace op_table {
namespace {

Array mixed_parts(Ref a, Ref b) {
  return each([](double x, double y) { return mixed(Z(x, y)); }, a, b);
}

Array mixed_product(Ref a, Ref b, Ref c, Ref d) {
  return each([](double ac, double bd, double ad, double bc) { return mixed(Z(ac - bd, ad + bc)); },
              multiply(a, c), multiply(b, d), multiply(a, d), multiply(b, c));
}

}  // namespace

Cases complex_cases() {
  return {
      {"complex add",
       {real(), real(), positive({kM}), real({kM})},
       [](In a, In b, In c, In d) { return mixed(add(complex(a, b), complex(c, d), Z(2, -1))); },
       [](double a, double b, double c, double d) { return mixed(Z(a, b) + Z(2, -1) * Z(c, d)); }},
      {"complex sub",
       {real(), real(), positive({kM}), real({kM})},
       [](In a, In b, In c, In d) { return mixed(-complex(a, b) - complex(c, d)); },
       [](double a, double b, double c, double d) { return mixed(-Z(a, b) - Z(c, d)); }},
      {"complex mul",
       {real(), real(), positive({kM}), real({kM})},
       [](In a, In b, In c, In d) { return mixed(complex(a, b) * conj(complex(c, d))); },
       [](double a, double b, double c, double d) { return mixed(Z(a, b) * std::conj(Z(c, d))); }},
      {"complex div",
       {real(), real(), positive({kM}), real({kM})},
       [](In a, In b, In c, In d) { return mixed(complex(a, b) / complex(c, d)); },
       [](double a, double b, double c, double d) { return mixed(Z(a, b) / Z(c, d)); }},
      {"complex lerp, addcmul and addcdiv",
       {real(), real(), positive({kM}), real({kM})},
       [](In a, In b, In c, In d) {
         const Tensor z = complex(a, b), w = complex(c, d);
         return mixed(addcdiv(addcmul(lerp(z, w, w), z, w, Z(0, 1)), z, w, Z(1, 2)));
       },
       [](double a, double b, double c, double d) {
         const Z z(a, b), w(c, d);
         return mixed(z + w * (w - z) + Z(0, 1) * z * w + Z(1, 2) * z / w);
       }},
      {"complex pow",
       {real(), real(), positive({kM}), real({kM})},
       [](In a, In b, In c, In d) { return mixed(pow(complex(c, d), complex(a, b) / 2)); },
       [](double a, double b, double c, double d) { return mixed(std::pow(Z(c, d), Z(a, b) / 2.0)); }},
      {"complex times real",
       {real(), real(), real({kN, 1})},
       [](In a, In b, In c) { return mixed(complex(a, b) * c * Z(0, 2)); },
       [](double a, double b, double c) { return mixed(Z(a, b) * c * Z(0, 2)); }},
      {"complex exp",
       {positive(), real()},
       [](In a, In b) { return mixed(exp(complex(a, b))); },
       [](double a, double b) { return mixed(std::exp(Z(a, b))); }},
      {"complex log",
       {positive(), real()},
       [](In a, In b) { return mixed(log(complex(a, b))); },
       [](double a, double b) { return mixed(std::log(Z(a, b))); }},
      {"complex sqrt",
       {positive(), real()},
       [](In a, In b) { return mixed(sqrt(complex(a, b))); },
       [](double a, double b) { return mixed(std::sqrt(Z(a, b))); }},
      {"complex sin",
       {positive(), real()},
       [](In a, In b) { return mixed(sin(complex(a, b))); },
       [](double a, double b) { return mixed(std::sin(Z(a, b))); }},
      {"complex cos",
       {positive(), real()},
       [](In a, In b) { return mixed(cos(complex(a, b))); },
       [](double a, double b) { return mixed(std::cos(Z(a, b))); }},
      {"complex tanh",
       {positive(), real()},
       [](In a, In b) { return mixed(tanh(complex(a, b))); },
       [](double a, double b) { return mixed(std::tanh(Z(a, b))); }},
      {"complex fixed power",
       {positive(), real()},
       [](In a, In b) { return mixed(pow(complex(a, b), -2)); },
       [](double a, double b) { return mixed(std::pow(Z(a, b), -2)); }},
      {"complex abs",
       {positive(), real()},
       [](In a, In b) { return abs(complex(a, b)); },
       [](double a, double b) { return std::abs(Z(a, b)); }},
      {"complex angle",
       {positive(), real()},
       [](In a, In b) { return angle(complex(a, b)); },
       [](double a, double b) { return std::arg(Z(a, b)); }},
      {"complex sgn",
       {positive(), real()},
       [](In a, In b) { return mixed(sgn(complex(a, b))); },
       [](double a, double b) { return mixed(Z(a, b) / std::abs(Z(a, b))); }},
      {"polar",
       {positive(), real()},
       [](In a, In b) { return mixed(polar(a, b)); },
       [](double a, double b) { return mixed(std::polar(a, b)); }},
      {"complex where",
       {real(), real(), mask()},
       [](In a, In b, In m) { return mixed(where(m, complex(a, b), Z(1, 2))); },
       [](double a, double b, double m) { return mixed(m != 0 ? Z(a, b) : Z(1, 2)); }},
      {"view_as_complex",
       {real({kN, kM, 2})},
       [](In x) { return view_as_real(conj(view_as_complex(x.contiguous()))); },
       [](Ref x) {
         return generate({x.size(0), x.size(1), 2},
                         [&](Int i, Int j, Int k) { return x(i, j, k) * (1 - 2 * k); });
       }},
      {"complex sum",
       {real(), real()},
       [](In a, In b) { return mixed(sum(complex(a, b), 0)); },
       [](Ref a, Ref b) { return reduce(mixed_parts(a, b), 0, total); }},
      {"complex mean",
       {real(), real()},
       [](In a, In b) { return mixed(mean(complex(a, b), -1)); },
       [](Ref a, Ref b) { return reduce(mixed_parts(a, b), 1, average); }},
      {"complex cumsum",
       {real(), real()},
       [](In a, In b) { return mixed(cumsum(complex(a, b), -1)); },
       [](Ref a, Ref b) {
         return accumulate(mixed_parts(a, b), 1, [](double x, double y) { return x + y; });
       }},
      {"complex slices and joins",
       {real(), real()},
       [](In a, In b) {
         const Tensor z = complex(a, b);
         return mixed(cat({z.slice(1, 2), z.t().slice(0, 0, 2).t()}, 1));
       },
       [](Ref a, Ref b) {
         return generate({a.size(0), a.size(1)}, [&](Int i, Int j) {
           return mixed(Z(a(i, (j + 2) % a.size(1)), b(i, (j + 2) % a.size(1))));
         });
       }},
      {"complex index_select",
       {real(), real(), below(kM, {kK})},
       [](In a, In b, In index) { return mixed(complex(a, b).index_select(1, index)); },
       [](Ref a, Ref b, Ref index) {
         return generate({a.size(0), index.size(0)}, [&](Int i, Int j) {
           return mixed(Z(a(i, index.integer(j)), b(i, index.integer(j))));
         });
       }},
      {"complex matmul",
       {real({kN, kK}), real({kN, kK}), real({kK, 3}), real({kK, 3})},
       [](In a, In b, In c, In d) { return mixed(matmul(complex(a, b), complex(c, d))); },
       [](Ref a, Ref b, Ref c, Ref d) { return mixed_product(a, b, c, d); }},
      {"complex einsum",
       {real({2, kN, kK}), real({2, kN, kK}), real({2, 3, kK}), real({2, 3, kK})},
       [](In a, In b, In c, In d) {
         return mixed(einsum("bik,bjk->bij", {complex(a, b), complex(c, d)}));
       },
       [](Ref a, Ref b, Ref c, Ref d) { return mixed_product(a, b, transposed(c), transposed(d)); }},
      {"complex linalg_inv",
       {dominant({kN, 3, 3}), probability({kN, 3, 3})},
       [](In a, In b) {
         const Tensor z = complex(a, b);
         return mixed(matmul(linalg_inv(z), matmul(z, z)));
       },
       [](double a, double b) { return mixed(Z(a, b)); }},
  };
}

}  // namespace op_table

// Connectionist temporal classification. The forward recursion is written in ordinary ops, each over all the
// places of all the targets, so its gradient is the backward recursion.
#include <cmath>

#include "core/dispatch.hpp"
#include "eagre/cell.hpp"
#include "eagre/ops.hpp"
#include "ops/domain.hpp"
#include "ops/loss/reduced.hpp"
#include "ops/precision.hpp"
#include "ops/resample/pad.hpp"

namespace eagre {
namespace {

using ops::within_domain;

constexpr std::string_view kOp = "ctc_loss";
// Stands for the logarithm of zero, at which a sum of chances would have a gradient of NaN. One for each
// frame can be added up without overflow.
constexpr double kImpossible = -1e30;

Tensor whole_numbers(std::string_view name, const Tensor& given) {
  if (given.dtype() != kInt64 && given.dtype() != kInt32)
    fail(kOp, "expected ", name, " of int64 or int32, got ", given.dtype());
  return to(given, kInt64);
}

// A column with a length for each sequence. The `expectation` is a literal.
Tensor checked_lengths(std::string_view expectation, const Tensor& given, int64_t batch, int64_t most) {
  if (given.dim() > 1 || given.numel() != batch)
    fail(kOp, "expected ", batch, " ", expectation, ", got shape ", given.sizes());
  const Tensor lengths = reshape(whole_numbers("lengths", given), {batch, 1});
  return within_domain(kOp, expectation, lengths, (lengths >= 0) & (lengths <= most));
}

// A row for each target, filled up with at least one blank.
Tensor padded_labels(const Tensor& targets, const Tensor& lengths, int64_t blank, int64_t classes) {
  const int64_t batch = lengths.size(0), room = targets.size(-1);
  const Tensor places = arange(ops::bound_of(lengths, room) + 1);
  Tensor starts;
  if (targets.dim() == 2) {
    starts = unsqueeze(arange(batch) * room, 1);
  } else {
    const Tensor total = sum(lengths);
    starts = cumsum(lengths, 0) - lengths - room +
             within_domain(kOp, "target_lengths that add up to the size of targets", total, total == room);
  }
  const Tensor is_label = places < lengths;
  const Tensor listed = cat({flatten(targets), full(1, blank)});
  const Tensor labels = take(listed, where(is_label, starts + places, -1));
  return within_domain(kOp, "targets that are classes other than the blank", labels,
                       (labels >= 0) & (labels < classes) & ((labels != blank) == is_label));
}

// The log-likelihood of each target, as a column.
Tensor log_likelihoods(const Tensor& log_probs, const Tensor& labels, const Tensor& input_lengths,
                       const Tensor& target_lengths) {
  const int64_t frames = ops::bound_of(input_lengths, log_probs.size(0));
  const int64_t batch = labels.size(0), places = labels.size(1);
  const Tensor picked = gather(narrow(log_probs, 0, 0, frames), 2, expand(labels, {frames, batch, places}));
  const Tensor emitted = clamp_min(picked, kImpossible);
  // After its last frame a sequence emits blanks for certain, which keeps its likelihood.
  const Tensor is_over = view(arange(frames), {frames, 1, 1}) >= input_lengths;
  const std::vector<Tensor> of_label = unbind(masked_fill(emitted, is_over, kImpossible));
  const std::vector<Tensor> of_blank = unbind(masked_fill(narrow(emitted, 2, places - 1, 1), is_over, 0));
  const Tensor repeats = labels == ops::shift(labels, 1, 1, -1);

  // The log-chances of the paths that have spelt `i` labels: those that end in a blank, and all of them.
  const Tensor start = where(arange(places) == 0, zeros({batch, places}, log_probs.dtype()), kImpossible);
  Tensor in_blank = start, spelt = start;
  // Of those that end in label `i`, and so have spelt one more.
  Tensor in_label = full_like(start, kImpossible);
  for (int64_t frame = 0; frame < frames; ++frame) {
    const CellGuard guard("ctc_frame");
    // Equal neighbours need a blank between them.
    in_label = logaddexp(in_label, where(repeats, in_blank, spelt)) + of_label[frame];
    in_blank = spelt + of_blank[frame];
    spelt = logaddexp(in_blank, ops::shift(in_label, 1, 1, kImpossible));
  }
  // Without frames, the empty sum still gives the result a history.
  return gather(frames > 0 ? spelt : spelt + sum(emitted), 1, target_lengths);
}

}  // namespace

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, int64_t blank, Reduction reduction, bool zero_infinity) {
  const auto of = [&](const Tensor& wide) {
    return ctc_loss(wide, targets, input_lengths, target_lengths, blank, reduction, zero_infinity);
  };
  if (auto wide = ops::in_float32(of, log_probs)) return *wide;
  if (!log_probs.is_floating_point()) core::fail_dtype(kOp, log_probs.dtype());
  if (log_probs.dim() != 2 && log_probs.dim() != 3)
    fail(kOp, "expected log_probs of shape [time, batch, classes] or [time, classes], got ",
         log_probs.sizes());
  const bool is_batched = log_probs.dim() == 3;
  const Tensor frames = is_batched ? log_probs : unsqueeze(log_probs, 1);
  const int64_t batch = frames.size(1), classes = frames.size(2);
  if (blank < 0 || blank >= classes) fail(kOp, "the blank ", blank, " is not one of ", classes, " classes");
  const Tensor rows = !is_batched && targets.dim() == 1 ? unsqueeze(targets, 0) : targets;
  if (rows.dim() != 1 && (rows.dim() != 2 || rows.size(0) != batch))
    fail(kOp, "expected 1-d targets, or a row for each of ", batch, " sequences, got shape ",
         targets.sizes());

  const Tensor durations = checked_lengths("input_lengths from 0 to the frames of log_probs", input_lengths,
                                           batch, frames.size(0));
  const Tensor lengths =
      checked_lengths("target_lengths from 0 to the size of targets", target_lengths, batch, rows.size(-1));
  const Tensor labels = padded_labels(whole_numbers("targets", rows), lengths, blank, classes);
  const Tensor likelihoods = log_likelihoods(frames, labels, durations, lengths);
  Tensor losses = where(likelihoods < kImpossible / 2, zero_infinity ? 0.0 : HUGE_VAL, -likelihoods);
  if (reduction == Reduction::Mean) losses = losses / clamp_min(lengths, 1);
  return ops::reduced(is_batched ? squeeze(losses, 1) : squeeze(losses), reduction);
}

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, IntArrayRef input_lengths,
                IntArrayRef target_lengths, int64_t blank, Reduction reduction, bool zero_infinity) {
  return ctc_loss(log_probs, targets, tensor(input_lengths), tensor(target_lengths), blank, reduction,
                  zero_infinity);
}

}  // namespace eagre

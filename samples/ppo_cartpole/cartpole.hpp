// A pole hinged on a cart (Barto, Sutton and Anderson, 1983), with the constants of Gymnasium's CartPole-v1.
#pragma once

#include <array>
#include <cmath>
#include <eagre/eagre.hpp>
#include <numbers>

class CartPole {
 public:
  static constexpr int64_t kObservations = 4, kActions = 2;
  static constexpr int kLongestEpisode = 500;

  /// Starts an episode, nearly upright and at rest.
  CartPole() {
    const std::vector<double> start = eagre::empty(kObservations).uniform_(-0.05, 0.05).to_vector<double>();
    x_ = start[0], speed_ = start[1], angle_ = start[2], spin_ = start[3];
  }

  /// Pushes the cart to the left (0) or to the right (1) for one tick, which earns a reward of one.
  void step(int64_t action) {
    constexpr double kGravity = 9.8, kPoleMass = 0.1, kMass = 1.1, kHalfLength = 0.5, kForce = 10,
                     kTick = 0.02;
    const double sine = std::sin(angle_), cosine = std::cos(angle_);
    const double push =
        ((action == 1 ? kForce : -kForce) + kPoleMass * kHalfLength * spin_ * spin_ * sine) / kMass;
    const double turn =
        (kGravity * sine - cosine * push) / (kHalfLength * (4.0 / 3 - kPoleMass * cosine * cosine / kMass));
    x_ += kTick * speed_;
    speed_ += kTick * (push - kPoleMass * kHalfLength * turn * cosine / kMass);
    angle_ += kTick * spin_;
    spin_ += kTick * turn;
    ++ticks_;
  }

  std::array<double, kObservations> observation() const { return {x_, speed_, angle_, spin_}; }
  bool has_fallen() const { return std::abs(x_) > 2.4 || std::abs(angle_) > 12 * std::numbers::pi / 180; }
  bool is_over() const { return has_fallen() || ticks_ == kLongestEpisode; }
  int total_reward() const { return ticks_; }

 private:
  double x_, speed_, angle_, spin_;
  int ticks_ = 0;
};

#pragma once

#include <map>
#include <utility>
#include <vector>

#include "eagre_torch/check.hpp"

namespace torch {

/// A map that keeps its items in the order of their insertion.
template <class Key, class Value>
class OrderedDict {
 public:
  class Item {
   public:
    Item(Key key, Value value) : pair_(std::move(key), std::move(value)) {}

    const Key& key() const { return pair_.first; }
    Value& value() { return pair_.second; }
    const Value& value() const { return pair_.second; }
    const std::pair<Key, Value>& pair() const { return pair_; }
    Value& operator*() { return value(); }
    const Value& operator*() const { return value(); }
    Value* operator->() { return &value(); }
    const Value* operator->() const { return &value(); }

   private:
    std::pair<Key, Value> pair_;
  };
  using Iterator = typename std::vector<Item>::iterator;
  using ConstIterator = typename std::vector<Item>::const_iterator;

  /// Errors call a key by its `description`.
  explicit OrderedDict(std::string description = "Key") : description_(std::move(description)) {}
  OrderedDict(std::initializer_list<Item> items) : OrderedDict() {
    for (const Item& item : items) insert(item.key(), item.value());
  }

  /// The key must be new.
  Value& insert(Key key, Value value) {
    if (!positions_.emplace(key, items_.size()).second)
      throw Error(str(description_, " '", key, "' already defined"));
    return items_.emplace_back(std::move(key), std::move(value)).value();
  }
  void update(const OrderedDict& other) {
    for (const Item& item : other) insert(item.key(), item.value());
  }
  void erase(const Key& key) {
    const size_t position = position_of(key);
    positions_.erase(key);
    items_.erase(items_.begin() + position);
    for (size_t i = position; i < items_.size(); ++i) positions_[items_[i].key()] = i;
  }
  void clear() {
    items_.clear();
    positions_.clear();
  }
  void reserve(size_t count) { items_.reserve(count); }

  bool contains(const Key& key) const { return positions_.contains(key); }
  /// Null if there is no such key.
  Value* find(const Key& key) { return contains(key) ? &(*this)[key] : nullptr; }
  const Value* find(const Key& key) const { return contains(key) ? &(*this)[key] : nullptr; }
  Value& operator[](const Key& key) { return items_[position_of(key)].value(); }
  const Value& operator[](const Key& key) const { return items_[position_of(key)].value(); }
  Item& operator[](size_t position) { return items_[checked(position)]; }
  const Item& operator[](size_t position) const { return items_[checked(position)]; }
  Item& front() { return items_[checked(0)]; }
  const Item& front() const { return items_[checked(0)]; }
  Item& back() { return items_[checked(size() - 1)]; }
  const Item& back() const { return items_[checked(size() - 1)]; }

  size_t size() const { return items_.size(); }
  bool is_empty() const { return items_.empty(); }
  Iterator begin() { return items_.begin(); }
  Iterator end() { return items_.end(); }
  ConstIterator begin() const { return items_.begin(); }
  ConstIterator end() const { return items_.end(); }

  const std::vector<Item>& items() const { return items_; }
  std::vector<Key> keys() const { return each<Key>(&Item::key); }
  std::vector<Value> values() const { return each<Value>(&Item::value); }
  std::vector<std::pair<Key, Value>> pairs() const { return each<std::pair<Key, Value>>(&Item::pair); }

 private:
  size_t position_of(const Key& key) const {
    const auto found = positions_.find(key);
    if (found == positions_.end()) throw Error(str(description_, " '", key, "' is not defined"));
    return found->second;
  }
  size_t checked(size_t position) const {
    if (position >= size()) detail::fail("OrderedDict", "there is no item ", position, " among ", size());
    return position;
  }
  template <class Part>
  std::vector<Part> each(const Part& (Item::*part)() const) const {
    std::vector<Part> parts;
    parts.reserve(size());
    for (const Item& item : items_) parts.push_back((item.*part)());
    return parts;
  }

  std::string description_;
  std::vector<Item> items_;
  std::map<Key, size_t> positions_;
};

}  // namespace torch

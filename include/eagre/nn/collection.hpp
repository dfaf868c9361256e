// Modules that hold other modules by name, or that hold parameters. Their owner uses the items.
#pragma once

#include <list>

#include "eagre/nn/container.hpp"

namespace eagre::nn {

namespace detail {

void check_key(const ModuleBase& owner, const std::string& key);
[[noreturn]] void refuse_missing_key(const ModuleBase& owner, std::string_view key);

/// Parts that are named by their keys, in the order of their insertion. Inserting moves no other item.
template <class Self, class Item>
class Keyed : public Module<Self> {
 public:
  using Entry = std::pair<std::string, Item>;

  Members members() override {
    Members all;
    for (auto& [key, item] : entries_) all.emplace_back(key, static_cast<Listed<Item>&>(item));
    return all;
  }

  /// Replaces the item of that key, if there is one.
  void insert(const std::string& key, Item item) {
    check_key(*this, key);
    if (Item* const held = find(key)) {
      *held = std::move(item);
    } else {
      entries_.emplace_back(key, std::move(item));
    }
    this->note_new_children();
  }
  void erase(std::string_view key) {
    const Item* const held = &at(key);
    entries_.remove_if([held](const Entry& entry) { return &entry.second == held; });
  }

  int64_t size() const { return static_cast<int64_t>(entries_.size()); }
  bool contains(std::string_view key) const { return find(key) != nullptr; }
  /// Throws if there is no such key.
  Item& operator[](std::string_view key) { return at(key); }
  const Item& operator[](std::string_view key) const { return at(key); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  bool is_list() const override { return true; }

  Item* find(std::string_view key) const {
    for (const auto& [name, item] : entries_) {
      if (name == key) return const_cast<Item*>(&item);
    }
    return nullptr;
  }
  Item& at(std::string_view key) const {
    Item* const held = find(key);
    if (held == nullptr) refuse_missing_key(*this, key);
    return *held;
  }

  std::list<Entry> entries_;
};

}  // namespace detail

/// Modules of one type or, by default, of any that `AnyModule` holds:
/// `ModuleDict<> heads{{"digit", Linear(8, 10)}, {"gate", Sigmoid()}}`.
template <class Item = AnyModule>
class ModuleDict final : public detail::Keyed<ModuleDict<Item>, Item> {
 public:
  ModuleDict() = default;
  ModuleDict(std::initializer_list<std::pair<std::string, Item>> entries) {
    for (const auto& [key, item] : entries) this->insert(key, item);
  }

  std::string type_name() const override { return "ModuleDict"; }
};

/// Parameters by name: `ParameterDict gains{{"left", Parameter(ones(3))}}`.
class ParameterDict final : public detail::Keyed<ParameterDict, Parameter> {
 public:
  ParameterDict() = default;
  ParameterDict(std::initializer_list<Entry> entries);
};

/// Parameters that are named by their positions.
class ParameterList final : public detail::Numbered<ParameterList, Parameter> {
 public:
  ParameterList() = default;
  ParameterList(std::initializer_list<Parameter> parameters);
};

}  // namespace eagre::nn

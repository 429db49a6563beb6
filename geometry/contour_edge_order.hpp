#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

/// The order from left to right of the edges that cross a scanline, for contour_strips.cpp.
namespace voxgray {

/// A list of some of the edges 0, 1, 2..., in which inserting, erasing and finding an edge's place each take
/// about the logarithm of its length.
///
/// It is a linked list, and also a treap: a binary tree in the list's order in which each node has a higher
/// priority than its children. The priorities are as good as random, which keeps the tree shallow.
class EdgeOrder {
 public:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  explicit EdgeOrder(std::size_t edges) : nodes_(edges) {}

  [[nodiscard]] bool contains(std::uint32_t edge) const { return nodes_[edge].size > 0; }
  /// The neighbours of an edge in the list; kNone at its ends.
  [[nodiscard]] std::uint32_t previous(std::uint32_t edge) const { return nodes_[edge].previous; }
  [[nodiscard]] std::uint32_t next(std::uint32_t edge) const { return nodes_[edge].next; }
  /// The number of edges before this one.
  [[nodiscard]] std::size_t place(std::uint32_t edge) const;

  /// Inserts an edge by a binary search, in which goes_before(other) tells its side of another edge.
  template <class GoesBefore>
  void insert(std::uint32_t edge, GoesBefore goes_before) {
    std::uint32_t before = kNone, after = kNone;
    for (std::uint32_t node = root_; node != kNone;) {
      const bool left = goes_before(node);
      (left ? after : before) = node;
      node = left ? nodes_[node].left : nodes_[node].right;
    }
    insert_between(edge, before, after);
  }
  void erase(std::uint32_t edge);
  void swap_with_next(std::uint32_t edge);

 private:
  struct Node {
    std::uint32_t previous = kNone, next = kNone;
    std::uint32_t parent = kNone, left = kNone, right = kNone;
    std::uint32_t size = 0;  // of the node's subtree; 0 if the edge is not in the list
  };

  void insert_between(std::uint32_t edge, std::uint32_t before, std::uint32_t after);
  [[nodiscard]] std::uint32_t size_of(std::uint32_t node) const {
    return node == kNone ? 0 : nodes_[node].size;
  }
  /// The root, or the field of the node's parent that points to it.
  std::uint32_t& link_to(std::uint32_t node);
  /// Makes the node's parent its child, and keeps the order.
  void rotate_up(std::uint32_t node);

  std::vector<Node> nodes_;
  std::uint32_t root_ = kNone;
};

}  // namespace voxgray

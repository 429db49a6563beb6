#include "geometry/contour_edge_order.hpp"

namespace voxgray {
namespace {

/// Scrambles the bits, by multiplying with odd numbers and folding the high bits down.
std::uint32_t priority(std::uint32_t edge) {
  edge = (edge ^ edge >> 16) * 0x85ebca6bU;
  edge = (edge ^ edge >> 13) * 0xc2b2ae35U;
  return edge ^ edge >> 16;
}

}  // namespace

std::size_t EdgeOrder::place(std::uint32_t edge) const {
  std::size_t before = size_of(nodes_[edge].left);
  for (std::uint32_t node = edge; node != root_; node = nodes_[node].parent) {
    const Node& parent = nodes_[nodes_[node].parent];
    if (parent.right == node) before += parent.size - nodes_[node].size;
  }
  return before;
}

void EdgeOrder::insert_between(std::uint32_t edge, std::uint32_t before, std::uint32_t after) {
  Node& node = nodes_[edge] = {.previous = before, .next = after, .size = 1};
  if (before != kNone) nodes_[before].next = edge;
  if (after != kNone) nodes_[after].previous = edge;

  // Of two neighbours, one has no child on the side of the other. The edge becomes that child.
  if (before != kNone && nodes_[before].right == kNone) {
    nodes_[before].right = edge;
    node.parent = before;
  } else if (after != kNone) {
    nodes_[after].left = edge;
    node.parent = after;
  } else {
    root_ = edge;
  }
  for (std::uint32_t above = node.parent; above != kNone; above = nodes_[above].parent) ++nodes_[above].size;
  while (node.parent != kNone && priority(edge) > priority(node.parent)) rotate_up(edge);
}

void EdgeOrder::erase(std::uint32_t edge) {
  Node& node = nodes_[edge];
  while (node.size > 1) {  // it sinks until it has no children
    const bool left =
        node.right == kNone || (node.left != kNone && priority(node.left) > priority(node.right));
    rotate_up(left ? node.left : node.right);
  }
  link_to(edge) = kNone;
  for (std::uint32_t above = node.parent; above != kNone; above = nodes_[above].parent) --nodes_[above].size;
  if (node.previous != kNone) nodes_[node.previous].next = node.next;
  if (node.next != kNone) nodes_[node.next].previous = node.previous;
  node = {};
}

void EdgeOrder::swap_with_next(std::uint32_t edge) {
  const std::uint32_t other = next(edge);
  erase(edge);
  insert_between(edge, other, next(other));
}

std::uint32_t& EdgeOrder::link_to(std::uint32_t node) {
  if (nodes_[node].parent == kNone) return root_;
  Node& parent = nodes_[nodes_[node].parent];
  return parent.left == node ? parent.left : parent.right;
}

void EdgeOrder::rotate_up(std::uint32_t node) {
  const std::uint32_t parent = nodes_[node].parent;
  Node &rising = nodes_[node], &sinking = nodes_[parent];
  const bool from_left = sinking.left == node;
  std::uint32_t& between = from_left ? rising.right : rising.left;  // the subtree that changes its parent
  link_to(parent) = node;
  (from_left ? sinking.left : sinking.right) = between;
  if (between != kNone) nodes_[between].parent = parent;
  between = parent;
  rising.parent = sinking.parent;
  sinking.parent = node;
  rising.size = sinking.size;
  sinking.size = 1 + size_of(sinking.left) + size_of(sinking.right);
}

}  // namespace voxgray

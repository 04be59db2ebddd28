// It goes before a rung on a device whose work-groups have only one dimension. A group of down x across items
// is then launched as one line of them, and each item works out its own place. The launch tells it `down`, as
// the offset of the unused third dimension.

size_t gemmlab_local_size(uint dimension) {
  const size_t down = get_global_offset(2);
  return dimension == 0 ? down : dimension == 1 ? get_local_size(0) / down : 1;
}

size_t gemmlab_local_id(uint dimension) {
  const size_t down = get_global_offset(2), item = get_local_id(0);
  return dimension == 0 ? item % down : dimension == 1 ? item / down : 0;
}

size_t gemmlab_global_size(uint dimension) {
  return get_num_groups(dimension) * gemmlab_local_size(dimension);
}

size_t gemmlab_global_id(uint dimension) {
  return get_group_id(dimension) * gemmlab_local_size(dimension) + gemmlab_local_id(dimension);
}

#define get_local_size gemmlab_local_size
#define get_local_id gemmlab_local_id
#define get_global_size gemmlab_global_size
#define get_global_id gemmlab_global_id

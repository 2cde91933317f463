// The kernels of `gpuinv test`, in OpenCL C 1.1. sources/tester.h says what they must do.

typedef struct {
  uint count;
  struct {
    ulong index;
    ulong found;
  } first[16];
} WrongWords;

kernel void write_pattern(global ulong2* memory, ulong first_word, ulong factor, ulong mask) {
  const ulong word = first_word + 2 * get_global_id(0);
  memory[get_global_id(0)] = (ulong2)(word, word + 1) * factor ^ mask;
}

void compare(ulong found, ulong word, ulong factor, ulong mask, volatile global WrongWords* wrong) {
  if (found == (word * factor ^ mask) || wrong->count >= 1000000) return;
  const uint slot = atomic_inc(&wrong->count);
  if (slot >= 16) return;
  wrong->first[slot].index = word;
  wrong->first[slot].found = found;
}

kernel void verify_pattern(global const ulong2* memory, ulong first_word, ulong factor, ulong mask,
                           global WrongWords* wrong) {
  const ulong word = first_word + 2 * get_global_id(0);
  const ulong2 found = memory[get_global_id(0)];
  compare(found.x, word, factor, mask, wrong);
  compare(found.y, word + 1, factor, mask, wrong);
}

// A block is 256 work items in a row, whatever the work groups are. The host adds up their sums.
// The operands are volatile so that every repeat is really computed.
#define ARITHMETIC(name, Number, as_bits, step)                                         \
  kernel void name(volatile global const Number* operands, global ulong* sums, uint repeats) { \
    const size_t lane = get_global_id(0) % 256;                                         \
    ulong sum = 0;                                                                      \
    for (uint repeat = 0; repeat < repeats; ++repeat) {                                 \
      Number x = operands[2 * lane];                                                    \
      Number y = operands[2 * lane + 1];                                                \
      for (int steps = 0; steps < 2048; steps += 4) {                                   \
        step step step step                                                             \
      }                                                                                 \
      sum += (ulong)as_bits(x) + as_bits(y);                                            \
    }                                                                                   \
    sums[get_global_id(0)] = sum;                                                       \
  }

ARITHMETIC(integer, uint, as_uint,
           x = x * 747796405u + y; x ^= x >> 15; y = y * 747796405u + x; y ^= y >> 15;)

ARITHMETIC(fp32, float, as_uint, x = fma(x, x, -1.9f); y = fma(y, y, -1.9f);)

#ifdef WITH_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
ARITHMETIC(fp64, double, as_ulong, x = fma(x, x, -1.9); y = fma(y, y, -1.9);)
#endif

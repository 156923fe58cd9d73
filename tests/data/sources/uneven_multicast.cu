// A tile of two parts for a cluster of three blocks, as cuDNN's convolutions have. The third block's part
// lies past the tile's end, and its mask is `last_mask`.
#include <cstdint>

constexpr unsigned part_bytes = 4096, first_part = 128;

__global__ void __cluster_dims__(3) uneven_multicast(const char* data, int last_mask) {
  extern __shared__ __align__(128) char memory[];
  const unsigned barrier = __cvta_generic_to_shared(memory), rank = blockIdx.x % 3;
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier));
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(2 * part_bytes));
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      " [%0], [%1], %2, [%3], %4;" ::"r"(barrier + first_part + rank * part_bytes),
      "l"(data + blockIdx.x * part_bytes), "r"(part_bytes), "r"(barrier),
      "h"(std::uint16_t(rank < 2 ? 7 : last_mask)));
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(
                   barrier)
               : "memory");
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

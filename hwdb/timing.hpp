// The constants that turn work into time. Cycles are SM clocks at the boost clock; 0 means "not known".
// A field's key in a hardware file is its path below `timing`, such as `timing.l2.latency_cycles`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpwise::inline hwdb {

// The unit that an instruction occupies once issued.
enum class Pipe : std::uint8_t {
  None,    // takes an issue slot only
  Fp32,    // fp32 add, multiply and multiply-add
  IntMul,  // integer multiply-add and dot products; also takes a slot of Fp32, whose lanes it borrows
  Alu,     // integer add, logic, shift, select, move, and every 32-bit comparison
  Fp16,    // packed half and bfloat16 arithmetic
  Fp64,
  Sfu,        // reciprocal, root, sine, logarithm, bit counts
  Convert,    // conversions of up to 32 bits; shares the Sfu unit
  Convert64,  // conversions from or to 64 bits; shares the Sfu unit
  Tensor,
  Uniform,  // the warp-wide scalar datapath
  Branch,
  Memory,    // the queue in front of shared memory and L1: loads, stores, atomics and shuffles
  Constant,  // indexed constant loads and special registers
};
inline constexpr std::size_t pipe_count = 14;

// Operand type of a matrix instruction. Bfloat16 counts as Fp16.
enum class MatrixType : std::uint8_t { Fp16, Tf32, Int8, Fp8, Fp64, Fp4 };
inline constexpr std::size_t matrix_type_count = 6;

struct PipeTiming {
  double interval_cycles = 0;  // between two warp instructions of one scheduler
  double latency_cycles = 0;   // from issue to the issue of a dependent instruction
};

struct CoreTiming {
  double taken_branch_cycles = 0;     // from a taken branch's issue to its target's
  double barrier_cycles = 0;          // from the last arrival to the first instruction after a block barrier
  double barrier_warp_cycles = 0;     // the SM's barrier unit, per arriving warp
  double mbarrier_cycles = 0;         // from a phase's completion to the waiter's next instruction
  double cluster_barrier_cycles = 0;  // without the fence that a releasing arrival adds
  double fence_cycles = 0;            // a device-wide fence with nothing outstanding
  double forward_branch_cycles =
      0;  // what a taken branch costs more when it goes forward, past what was fetched
  double instruction_cache_bytes = 0;       // a loop larger than this is fetched at the rate below
  double instruction_miss_cycles = 0;       // per instruction and SM
  double mbarrier_warp_cycles = 0;          // per SM and warp that arrives at an mbarrier
  double near_instruction_cache_bytes = 0;  // the same two for the smaller cache in front of that one
  double near_instruction_miss_cycles = 0;
  double crowded_instruction_miss_cycles = 0;  // the last, for the slowest SM while its neighbours miss too
  // That lanes take to reconverge: added to the warp's stall, one warp of a scheduler at a time.
  double join_cycles = 0;
  double far_jump_cycles = 0;  // added to a jump past the lines that were fetched ahead, the first time
  // A launch prefetches this much of the start of its kernel, at this rate.
  double prefetched_code_bytes = 65536;
  double code_prefetch_bytes_per_cycle = 32;
  // Per scheduler and instruction, for warps that have drifted apart in code larger than the near cache.
  double drifted_instruction_cycles = 0;
  // A result of several words holds the register file, which takes one a cycle.
  double wide_product_cycles = 3;
  double matrix_result_cycles = 4;
};

struct TensorTiming {
  std::array<double, matrix_type_count> mma_fma_per_cycle{};    // per SM, warp-level instructions
  std::array<double, matrix_type_count> wgmma_fma_per_cycle{};  // per SM, wgmma and tcgen05
  double wgmma_latency_cycles = 0;                              // beyond the time in the pipe
  double wgmma_issue_share = 0;      // of a scheduler's time, that a running wgmma takes at the registers
  double sustained_clock_share = 0;  // of the boost clock, with the pipe full of random operands
  double active_clock_share = 0;     // the same under any lighter use of the pipe
  double streamed_load = 0;          // what operands that come from L2 add to the pipe's load, for its clock
  // Per scheduler: the least that an fp64 mma takes, however small its shape.
  double fp64_interval_cycles = 0;
};

// Tensor memory, and the tcgen05 instructions that work in it.
struct TmemTiming {
  double columns = 0;                 // that the blocks of an SM share
  double product_latency_cycles = 0;  // beyond its own time, until a commit arrives at its mbarrier
  double pair_latency_cycles = 0;     // added to that where two SMs work together
  double queue_cycles = 0;            // of work that can wait, before the warp that adds more is held up
  double access_latency_cycles = 0;   // of a load into registers, beyond the time for its bytes
  double access_bytes_per_cycle = 0;  // per scheduler, to or from registers
};

// Shared memory and L1 are one array with one data port: a wavefront is one pass through it.
struct SharedTiming {
  double latency_cycles = 0;
  double wavefront_cycles = 0;         // per SM
  double conflict_latency_cycles = 0;  // added to the latency by each further wavefront
  double shuffle_latency_cycles = 0;
  double shuffle_cycles = 0;          // per SM and warp instruction
  double atomic_cycles = 0;           // per SM and serialised pass of a native atomic
  double remote_latency_cycles = 0;   // another block of the cluster
  double remote_bytes_per_cycle = 0;  // per SM, of lanes in a row
  double remote_request_cycles = 0;   // per SM and lane of a scattered access to it
  // The same link by its packets: one with up to a sector of data, and one that only asks for data.
  double remote_packet_cycles = 0;
  double remote_ask_cycles = 0;
  double swap_cycles = 0;         // per SM and pass of a compare-and-swap
  double swap_window_cycles = 0;  // from a word's load to its swap, in which another warp's swap foils it
  double port_groups = 0;         // of schedulers, each with a queue of its own, that take turns at the port
};

struct L1Timing {
  double latency_cycles = 0;
  double tag_cycles = 0;             // per SM and 128 B line that a request touches
  double fill_bytes_per_cycle = 0;   // per SM, from L2
  double store_bytes_per_cycle = 0;  // per SM, to L2
  double request_cycles = 0;         // per SM and line sent to L2, however few of its sectors are wanted
  double constant_latency_cycles = 0;
  double constant_address_cycles = 0;  // per SM and distinct address of an indexed constant load
  double bulk_latency_cycles = 0;      // what a bulk copy adds to the latency of its data
  double bulk_least_cycles = 0;        // that a bulk load holds the SM's link from L2, however small it is
  double bulk_bytes_per_cycle = 0;     // per SM, from L2, where bulk loads are faster than others
  double uniform_constant_bytes = 0;   // what a scheduler's cache of uniform constant loads holds
  double uniform_constant_miss_cycles =
      0;                            // per scheduler and 64 B line, for a loop that reads more than that
  double constant_cache_bytes = 0;  // what an SM holds for indexed constant loads
  double constant_miss_cycles = 0;  // added to their latency beyond that
  double bulk_store_cycles = 0;  // from a bulk store's last byte leaving the SM to the end of a wait for it
  // The tags lie in four banks, each of which looks up one line in a wavefront's time. The two bits of a
  // line's bank are the parities of its number (address / 128) under these masks. tag_cycles is the typical
  // outcome.
  double tag_bank_low_mask = 0;
  double tag_bank_high_mask = 0;
  double fitting_share = 0.75;  // as L2's all_hit_share and all_miss_share
  double thrashing_share = 1.25;
};

struct L2Timing {
  double latency_cycles = 0;         // unloaded, from issue to use, averaged over near and far slices
  double latency_spread_cycles = 0;  // its standard deviation from line to line
  double sector_cycles = 0;          // added to it, and to DRAM's, by each further sector of the line
  double farthest_sm_cycles = 0;  // added to both for the SM that lies farthest from L2, against the mean SM
  double far_extra_cycles = 0;    // what a hit in the other half of a split L2 adds
  double queue_cycles = 0;        // as for DRAM, with u the share of read_gbs in use
  double read_gbs = 0;
  double write_gbs = 0;
  double copy_gbs = 0;               // equal parts of both, added up
  double common_read_gbs = 0;        // delivered when many SMs read the same lines at the same time
  double read_requests_per_ns = 0;   // whole GPU, one scattered sector each
  double write_requests_per_ns = 0;  // whole GPU, one scattered whole sector each
  double partial_writes_per_ns = 0;  // whole GPU, one scattered part of a sector each
  double all_hit_share = 0;          // a set read again and again hits fully up to this share of the size
  double all_miss_share = 0;         // and misses fully from this share
  double written_hit_share = 0;      // the same two for lines that were written, which are kept for longer
  double written_miss_share = 0;
  double common_hit_share = 0;       // holds a set that every SM reads: each half of a split L2 keeps a copy
  double atomic_address_cycles = 0;  // between two atomics on one address, even of one warp
  double float_atomic_address_cycles = 0;  // the same for floating-point addition
  double atomic_line_cycles = 0;           // between two atomic requests that cover one whole line
  double atomic_sectors_per_ns = 0;        // whole GPU, spread over many lines
  double atomic_fetch_sectors_per_ns = 0;  // the same for atomics whose old value is used
  double poll_cycles = 0;                  // between two reads of one line that bypass L1, from any SMs
  double hand_over_cycles = 0;   // beyond the latency, from one SM's store until another that polls has it
  double flag_store_cycles = 0;  // that a line which is being polled is out of reach after a store to it
  double read_request_flits =
      0.6;  // that the request for a line takes on its way in, against a written sector
  // L2 starts to write a line back, and has done so, once these shares of its size were touched after it.
  double dirty_hit_share = 0.3;
  double dirty_miss_share = 0.55;
  // It also does so once a line is this share of the way to its eviction, at so many bytes for each one
  // touched.
  double cleaning_depth_share = 0.83;
  double cleaning_share = 0.38;
};

struct DramTiming {
  double latency_cycles = 0;  // unloaded, from issue to use
  // Latency under load is latency_cycles + queue_cycles * u / (1 - u) at utilisation u of the rate reached.
  double queue_cycles = 0;
  // The same with as many writes as reads. write_wait_cycles is another account of those measurements.
  double copy_queue_cycles = 0;
  // Standard deviation of one line's latency: a warp waits for the slowest of the lines it asked for.
  double latency_spread_cycles = 0;
  double read_share = 0;             // of the datasheet bandwidth that streaming reads reach
  double write_share = 0;            // streaming writes
  double copy_share = 0;             // equal parts of both
  double scattered_share = 0;        // reads of single granules at random
  double scattered_write_share = 0;  // whole granules written at random; one sector takes as long
  double partial_write_share = 0;    // parts of sectors written at random, each counted as a granule
  double granule_bytes = 0;          // fetched for a missing sector
  double write_wait_cycles = 0;      // added to a read's latency, times the share of time spent writing
  // Blocks that loop drift apart, and meet fewer open pages: their reads and writes take longer by these
  // shares.
  double drift_read_loss = 0;
  double drift_write_loss = 0;
  // The bytes' worth of time that a line takes more when two requests write it in parts: if they have drifted
  // apart, and if they have read it first.
  double drifted_cut_bytes = 0;
  double updated_cut_bytes = 0;
};

struct LaunchTiming {
  double graph_us = 0;                 // a kernel that does no work, back to back in a graph
  double block_dispatch_ns = 0;        // between two block starts on the whole GPU
  double dispatch_lead_us = 0;         // dispatch starts this long before graph_us is over
  double block_turnaround_cycles = 0;  // from a block's last instruction to its successor's first
  double warp_start_cycles = 0;        // added to that for each warp of the block
  double store_drain_cycles = 0;       // added to that when the block ends on a global store
  // A block of up to this many warps starts in the room that exited warps have left, before their blocks end.
  double refill_warps = 0;
  double refill_block_factor = 2;   // the most blocks on an SM that way, against what occupancy allows
  double cold_constant_cycles = 0;  // per 64 B line of constants: each launch finds their caches empty
  // The same for a line of parameters: on one SM, and while all SMs ask for it.
  double lone_parameter_cycles = 0;
  double crowded_parameter_cycles = 0;
};

// Copies between host and device over the link that the GPU was measured with.
struct HostTiming {
  double pinned_to_device_gbs = 0;
  double pinned_to_host_gbs = 0;
  double pageable_to_device_gbs = 0;
  double pageable_to_host_gbs = 0;
  double duplex_gbs = 0;  // both directions of pinned copies at once, added up
  double copy_us = 0;     // a tiny pinned copy, from the call to the end of the wait for it
  double chunk_us = 0;    // what each further copy queued in a stream adds
  // The rates above hold while the host's caches hold the buffer, up to these sizes. Past them, those below.
  double cached_bytes_pinned = 0;
  double cached_bytes_pageable = 0;
  double pinned_to_device_large_gbs = 0;
  double pinned_to_host_large_gbs = 0;
  double pageable_to_device_large_gbs = 0;
  double pageable_to_host_large_gbs = 0;
  double duplex_large_gbs = 0;
  // The driver writes a small copy to the device into the command stream, at a rate of its own. Any other the
  // GPU has to fetch, which takes a round trip more.
  double inline_bytes_pinned = 0;
  double inline_bytes_pageable = 0;
  double inline_gbs = 0;
  double fetch_us = 0;
  // A copy to pageable memory lands in staging buffers, and the CPU empties one while the next fills. So the
  // first has nothing to overlap with.
  double staging_bytes = 0;
  double first_stage_gbs = 0;
  double staging_us = 0;  // added to each such copy
};

// How much can be under way at once.
struct QueueSizes {
  double memory_instructions = 0;  // per scheduler, waiting for shared memory; as many again for L1
  double miss_lines = 0;           // per SM, asked of L2 and not yet back; at most the lines of L1
  double waiting_loads = 0;  // per SM, requests that wait for data, whether they asked for it or another did
  double store_lines = 0;    // per SM, written and not yet taken by L2
  double l2_slices = 0;
  double dram_channels = 0;
};

// How caches and memory are divided up. The defaults serve files that do not say.
struct MemoryGeometry {
  double l1_ways = 8;
  double l1_tag_banks = 4;         // each looks up one line in a wavefront's time
  double l2_partitions = 1;        // an SM reads through its own, which keeps a copy of lines from the others
  double interleave_bytes = 256;   // L2's slices and DRAM's channels take turns at this size
  double dram_page_bytes = 1024;   // lines within it are opened together
  double atomic_unit_bytes = 512;  // of addresses at which atomics take turns at one unit
  double instruction_bytes = 16;
  double instruction_line_bytes = 128;
  double code_chunk_bytes = 1024;  // that one miss in the last instruction cache fetches
  double constant_line_bytes = 64;
};

// nanosleep ends at the next tick of a timer whose period is the first power of two above what was asked for.
struct SleepTiming {
  double shortest_period_ns = 32;
  double longest_period_ns = 1048576;
};

// Intervals are per SM and warp.
struct TextureTiming {
  double load_cycles = 4;           // for up to 8 B a lane at whole coordinates
  double sample_cycles = 8;         // for one pass: up to 8 B a lane, or 4 B filtered in two dimensions
  double per_line_cycles = 0.7;     // for each line of a fetch whose lanes scatter
  double load_latency_cycles = 96;  // of a hit in L1, beyond its interval
  double sample_latency_cycles = 128;
};

// What work that is not modelled can take. These size a range, or withhold a time; no time is made of them.
struct UntimedCosts {
  double print_us = 21;           // a call to printf on an idle GPU
  double print_thread_us = 0.26;  // per calling thread, on the whole GPU
  double heap_us = 39;            // the same two for a warp's call to malloc or free
  double heap_thread_us = 0.17;
};

// The SMs' clock. Shares are of the boost clock. hwdb/derived.cpp works out the last two where no file gives
// them.
struct ClockTiming {
  double highest_mhz = 0;      // that desktop and workstation cards reach, whatever their boost clock
  double most_share = 0;       // but no card goes further past that than this
  double over_base_share = 0;  // how far above its base clock a card stays at its power limit
  double least_share = 0;      // that is expected at that limit, which takes a while to act
  double held_share = 0;       // with no arithmetic pipe more than half busy
  double busy_share = 0;       // with the fp32 or fp16 pipe full
};

// The card that an architecture's whole-GPU rates were taken on. They are scaled from it to other cards.
// No name repeats one of Device's, since --set takes any end of a key that fits only one.
struct ReferenceCard {
  double sms = 0;
  double l2_size_bytes = 0;
  double clock_mhz = 0;
};

// How far predictions lay from measured times, as widths in log(time) that add in quadrature.
struct KnownError {
  double steady_width = 0.2;         // of any launch
  double waiting_width = 0.2;        // if latency fills all of its time
  double cache_width = 0.2;          // if L1's misses or L2 do
  double irregular_width = 0.25;     // of irregular loops and uneven blocks
  double meeting_width = 0.5;        // of a few heavy blocks, which meet on an SM by chance
  double ptx_width = 0.3;            // without machine code
  double unknown_data_width = 0.15;  // if addresses or branches rest on it
  double range_width = 0;            // of a GPU that was not calibrated
};

struct Timing {
  std::array<PipeTiming, pipe_count> pipes{};
  CoreTiming core;
  TensorTiming tensor;
  TmemTiming tmem;
  SharedTiming shared;
  L1Timing l1;
  L2Timing l2;
  DramTiming dram;
  LaunchTiming launch;
  HostTiming host;
  QueueSizes queues;
  MemoryGeometry layout;
  SleepTiming sleep;
  TextureTiming texture;
  UntimedCosts untimed;
  ClockTiming clock;
  ReferenceCard reference;
  KnownError error;

  [[nodiscard]] const PipeTiming& pipe(Pipe which) const { return pipes[static_cast<std::size_t>(which)]; }
};

}  // namespace warpwise::inline hwdb

/* SPDX-License-Identifier: MIT */
/* The cycle model, for memory without wait states. Blocks are costed ahead of time: the cost is a
 * pure function of the core, the instructions and the pipeline's state at the block's entry. */
#ifndef CYCSPAN_MACHINE_TIMING_TIMING_H
#define CYCSPAN_MACHINE_TIMING_TIMING_H

#include "machine/timing/decode.h"

struct timing_rules;

struct timing_core {
    const char *name;        /* as given to --cpu */
    const char *model;       /* the model's name, for reports */
    const char *known_error; /* in words */
    bool is_estimate;        /* no silicon has checked it, so its cycles are flagged */
    uint8_t features;        /* every enum thumb_feature that the core can be built with */

    uint8_t exception_entry;  /* from the request to the handler's first instruction */
    uint8_t exception_return; /* after the returning instruction, costed by its taken edge */
    uint8_t tail_chain;       /* in place of a return and an entry */
    uint8_t fp_stacking;      /* added to the entry, or if lazy to the first FP instruction */
    uint8_t fp_unstacking;    /* added to the return, if the registers were stacked */

    bool predicts_branches; /* if so, call timing_predict on leaving a block */
    const struct timing_rules *rules;
};

/* NULL for an unknown name, or past the last core. */
const struct timing_core *timing_core_named(const char *name);
const struct timing_core *timing_core_at(size_t index);

/* The pipeline between two instructions, IT block included: compare it and hash it as a number. */
typedef uint64_t timing_state;

/* The state after reset and on entering a handler. */
#define TIMING_STATE_START ((timing_state)0)

/* The same, for code that resumes with this ITSTATE in its xPSR. Where the state at the moment of
 * the interrupt is known, resuming with that keeps the code's own cycles unchanged. */
timing_state timing_state_resumed(uint8_t it_state);

/* Why an instruction took more than the one cycle in which it issued. */
enum timing_stall {
    TIMING_STALL_EXECUTE, /* it takes several cycles by nature */
    TIMING_STALL_MEMORY,  /* the data cycles of its accesses */
    TIMING_STALL_STORE,   /* the store before it still holds the bus */
    TIMING_STALL_ADDRESS, /* its address register was written just before */
    TIMING_STALL_OPERAND, /* an operand is not ready */
    TIMING_STALL_FPU,     /* the FPU is busy */
    TIMING_STALL_FETCH,   /* it has not been fetched yet */
    TIMING_STALL_BRANCH,  /* the pipeline refills after it */
    TIMING_STALL_COUNT
};

/* What the DWT and the PMU count: cycles = instructions + cpi + lsu - folded. The next instruction
 * may yet hide an access's last cycle, so that cycle joins `lsu` one instruction late. */
struct timing_counts {
    uint32_t cycles;
    uint32_t instructions; /* those that an IT block skips included */
    uint32_t cpi;          /* CPICNT */
    uint32_t lsu;          /* LSUCNT; the PMU's stalls are cpi + lsu */
    uint32_t folded;       /* FOLDCNT */
    uint32_t loads;        /* instructions, not words */
    uint32_t stores;
    uint32_t branches; /* taken */
};

void timing_counts_add(struct timing_counts *sum, const struct timing_counts *more);

struct timing_cost {
    timing_state state;    /* before it: costing the rest of the block from here changes nothing */
    uint32_t start;        /* the cycles of the block's earlier instructions */
    uint32_t access_cycle; /* when its first access reads or writes, from the block's start */
    struct timing_counts counts;
    uint8_t stalls[TIMING_STALL_COUNT]; /* cycles = 1 + the sum of these - overlaps */
    bool overlaps;                      /* it starts in the last cycle of the one before */

    /* `counts` is then the least that it can cost, which in an IT block is that of being skipped.
     * Whenever it executes, add timing_extra. Which instructions are marked depends on the entry
     * state only through its IT block. */
    bool is_dynamic;
    struct timing_counts if_executed; /* for timing_extra */
};

struct timing_edge {
    struct timing_counts counts; /* of the whole block */
    struct timing_cost last;     /* of its last instruction */
    timing_state state;          /* for the next block */
};

/* The two are the same unless the last instruction is a branch with a condition, its own or an IT
 * block's. */
struct timing_block {
    struct timing_edge untaken, taken;
};

/* Costs `count` >= 1 consecutive instructions, of which only the last may branch. `costs` gets one
 * item each, the last as on the untaken edge. */
void timing_cost_block(const struct timing_core *core, timing_state entry,
                       const struct thumb_insn *insns, size_t count, struct timing_cost *costs,
                       struct timing_block *block);

/* Whether timing_extra looks at the values of the instruction's `rn` and `rm`. */
bool timing_needs_operands(const struct timing_core *core, const struct thumb_insn *insn);

/* What a dynamic instruction adds when it executes, given `rn` and `rm` as they are before it. */
struct timing_counts timing_extra(const struct timing_core *core, const struct thumb_insn *insn,
                                  const struct timing_cost *cost, uint32_t rn, uint32_t rm);

/* What a core has learnt about its branches. Start it zeroed. */
struct timing_predictor {
    struct timing_prediction {
        uint32_t address, target;
        uint8_t confidence;
    } entries[64];
};

/* Learns that `branch`, a block's last instruction, went on to `next`. Returns the cycles that a
 * wrong guess cost, which count as cpi; 0 for a right one, or if it is no branch. */
uint32_t timing_predict(const struct timing_core *core, struct timing_predictor *predictor,
                        const struct thumb_insn *branch, uint32_t next);

#endif

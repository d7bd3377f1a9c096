/* SPDX-License-Identifier: MIT */
/* Which core to be, and its registers as Unicorn holds them. */
#ifndef CYCSPAN_MACHINE_CPU_H
#define CYCSPAN_MACHINE_CPU_H

#include "machine/timing/timing.h"
#include "symbols/image.h"

#include <cycspan_sim.h>
#include <unicorn/unicorn.h>

#define SYSTEM_SPACE 0xE0000000U

enum {
    CPU_CONTROL_UNPRIVILEGED = 1 << 0,
    CPU_CONTROL_PROCESS_STACK = 1 << 1,
    CPU_CONTROL_FP_ACTIVE = 1 << 2,
    CPU_CONTROL_SECURE_FP_ACTIVE = 1 << 3,
    CPU_XPSR_EXCEPTION = 0x1FF,
    CPU_XPSR_THUMB = 1 << 24,
};

struct cpu_model {
    const char *name;
    enum cysp_sim_core sim_core;
    uc_cpu_arm engine_core;
    enum image_architecture architecture;
};

/* A core's own name, from any usual spelling of it; or NULL. */
const char *cpu_name_from(const char *text, struct error *error);

uc_err cpu_open(const struct cpu_model *model, uc_engine **uc);

/* `name` is one of those, or NULL. If the core is then a guess, `others` names what else would fit.
 */
const struct cpu_model *cpu_choose(const struct image *image, const char *name, const char **others,
                                   struct error *error);

/* What Unicorn will only read or write in the right mode. */
struct cpu_mode {
    uint32_t exception; /* 0 in thread mode */
    uint32_t control, msp, psp;
};

static inline uint32_t cpu_get(uc_engine *uc, int id)
{
    uint32_t value = 0;
    uc_reg_read(uc, id, &value);
    return value;
}

static inline void cpu_set(uc_engine *uc, int id, uint32_t value)
{
    uc_reg_write(uc, id, &value);
}

/* r0 to r14. The PC is the machine's to know: Unicorn's is stale inside a block. */
static inline int cpu_register_id(unsigned number)
{
    if (number < THUMB_SP) {
        return UC_ARM_REG_R0 + (int)number;
    }
    return number == THUMB_SP ? UC_ARM_REG_SP : UC_ARM_REG_LR;
}

static inline uint32_t cpu_register(uc_engine *uc, unsigned number)
{
    return number < THUMB_PC ? cpu_get(uc, cpu_register_id(number)) : 0;
}

bool cpu_is_privileged(uc_engine *uc);
struct cysp_sim_masks cpu_masks(uc_engine *uc);
struct cpu_mode cpu_get_mode(uc_engine *uc);
void cpu_set_mode(uc_engine *uc, struct cpu_mode mode);

/* ITSTATE is split over two fields of the xPSR. */
uint32_t cpu_xpsr_from_it_state(uint8_t it_state);
uint8_t cpu_it_state_from_xpsr(uint32_t xpsr);

bool cpu_condition_holds(unsigned condition, uint32_t xpsr);

#endif

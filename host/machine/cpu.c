/* SPDX-License-Identifier: MIT */
#include "machine/cpu.h"

#include "support/suggest.h"

#include <string.h>
#include <strings.h>

/* The first of each architecture is its default. */
static const struct cpu_model models[] = {
    {"m0", CYSP_SIM_M0, UC_CPU_ARM_CORTEX_M0, IMAGE_ARMV6_M},
    /* Unicorn's M0 cannot drop privilege. The decoder refuses what only an M3 has. */
    {"m0plus", CYSP_SIM_M0PLUS, UC_CPU_ARM_CORTEX_M3, IMAGE_ARMV6_M},
    {"m3", CYSP_SIM_M3, UC_CPU_ARM_CORTEX_M3, IMAGE_ARMV7_M},
    {"m4", CYSP_SIM_M4, UC_CPU_ARM_CORTEX_M4, IMAGE_ARMV7E_M},
    {"m7", CYSP_SIM_M7, UC_CPU_ARM_CORTEX_M7, IMAGE_ARMV7E_M},
    {"m23", CYSP_SIM_M23, UC_CPU_ARM_CORTEX_M33, IMAGE_ARMV8_M_BASELINE},
    {"m33", CYSP_SIM_M33, UC_CPU_ARM_CORTEX_M33, IMAGE_ARMV8_M_MAINLINE},
    {"m55", CYSP_SIM_M55, UC_CPU_ARM_CORTEX_M33, IMAGE_ARMV8_M_MAINLINE},
    {0},
};

#define MODEL_NAMES "m0, m0plus, m3, m4, m7, m23, m33 or m55"

static const struct cpu_model *model_from(const char *name, struct error *error)
{
    static const char prefix[] = "cortex-";
    if (strncasecmp(name, prefix, strlen(prefix)) == 0) {
        name += strlen(prefix);
    }
    return suggestion_choose(strcasecmp(name, "m0+") == 0 ? "m0plus" : name, models, sizeof *models,
                             error);
}

static const struct cpu_model *model_named(const char *name)
{
    struct error ignored;
    return model_from(name, &ignored);
}

const char *cpu_name_from(const char *text, struct error *error)
{
    const struct cpu_model *model = model_from(text, error);
    return model ? model->name : NULL;
}

uc_err cpu_open(const struct cpu_model *model, uc_engine **uc)
{
    uc_err status = uc_open(UC_ARCH_ARM, UC_MODE_THUMB, uc);
    return status == UC_ERR_OK ? uc_ctl_set_cpu_model(*uc, model->engine_core) : status;
}

static bool can_emulate(const struct image *image, struct error *error)
{
    if (image->architecture == IMAGE_FOREIGN || image->architecture == IMAGE_ARM_NOT_M) {
        return error_set(error,
                         "%s is not Cortex-M firmware; build it with arm-none-eabi-gcc "
                         "-mthumb -mcpu=cortex-m4, or the like",
                         image->path);
    }
    if (image->architecture == IMAGE_ARMV8_1_M || image->has_mve ||
        (image->architecture == IMAGE_ARMV8_M_MAINLINE && image->has_double_fpu)) {
        return error_set(error,
                         "%s needs Armv8.1-M or its double-precision FPU, which Unicorn would run "
                         "wrongly; build it with -march=armv8-m.main+dsp+fp -mtune=cortex-m55 and "
                         "pass --cpu m55",
                         image->path);
    }
    return true;
}

static const struct cpu_model *model_of_image(const struct image *image, const char **others)
{
    const struct cpu_model *named = image->cpu_name ? model_named(image->cpu_name) : NULL;
    if (named) {
        return named;
    }
    if (image->architecture == IMAGE_ARMV7E_M && image->has_double_fpu) {
        return model_named("m7");
    }
    for (size_t i = 0; models[i].name; i++) {
        if (models[i].architecture == image->architecture) {
            if (models[i + 1].architecture == image->architecture) {
                *others = models[i + 1].name;
            }
            return &models[i];
        }
    }
    *others = MODEL_NAMES;
    return model_named("m4");
}

const struct cpu_model *cpu_choose(const struct image *image, const char *name, const char **others,
                                   struct error *error)
{
    *others = NULL;
    if (!can_emulate(image, error)) {
        return NULL;
    }
    return name ? model_from(name, error) : model_of_image(image, others);
}

bool cpu_is_privileged(uc_engine *uc)
{
    return !(cpu_get(uc, UC_ARM_REG_CONTROL) & CPU_CONTROL_UNPRIVILEGED) ||
           cpu_get(uc, UC_ARM_REG_IPSR) != 0;
}

/* Unicorn's register interface obeys privilege, so pose as a handler while using it. */
static uint32_t enter_privilege(uc_engine *uc)
{
    uint32_t exception = cpu_get(uc, UC_ARM_REG_IPSR);
    cpu_set(uc, UC_ARM_REG_IPSR, 1);
    return exception;
}

struct cysp_sim_masks cpu_masks(uc_engine *uc)
{
    uint32_t exception = enter_privilege(uc);
    struct cysp_sim_masks masks = {
        .primask = cpu_get(uc, UC_ARM_REG_PRIMASK) != 0,
        .faultmask = cpu_get(uc, UC_ARM_REG_FAULTMASK) != 0,
        .basepri = (uint8_t)cpu_get(uc, UC_ARM_REG_BASEPRI),
    };
    cpu_set(uc, UC_ARM_REG_IPSR, exception);
    return masks;
}

struct cpu_mode cpu_get_mode(uc_engine *uc)
{
    struct cpu_mode mode = {.exception = enter_privilege(uc)};
    mode.control = cpu_get(uc, UC_ARM_REG_CONTROL);
    mode.msp = cpu_get(uc, UC_ARM_REG_MSP);
    mode.psp = cpu_get(uc, UC_ARM_REG_PSP);
    cpu_set(uc, UC_ARM_REG_IPSR, mode.exception);
    return mode;
}

void cpu_set_mode(uc_engine *uc, struct cpu_mode mode)
{
    /* Only a handler can regain privilege, and only a privileged thread can choose its stack. */
    enter_privilege(uc);
    cpu_set(uc, UC_ARM_REG_CONTROL, 0);
    cpu_set(uc, UC_ARM_REG_MSP, mode.msp);
    cpu_set(uc, UC_ARM_REG_PSP, mode.psp);
    cpu_set(uc, UC_ARM_REG_IPSR, 0);
    cpu_set(uc, UC_ARM_REG_CONTROL, mode.control);
    cpu_set(uc, UC_ARM_REG_IPSR, mode.exception);
    /* Writing the flags makes Unicorn recompute the mode that it translates for. */
    cpu_set(uc, UC_ARM_REG_APSR_NZCV, cpu_get(uc, UC_ARM_REG_APSR_NZCV));
}

uint32_t cpu_xpsr_from_it_state(uint8_t it_state)
{
    return (it_state & 3U) << 25 | (it_state & 0xFCU) << 8;
}

uint8_t cpu_it_state_from_xpsr(uint32_t xpsr)
{
    return (uint8_t)((xpsr >> 25 & 3) | (xpsr >> 8 & 0xFC));
}

bool cpu_condition_holds(unsigned condition, uint32_t xpsr)
{
    bool n = xpsr >> 31 & 1;
    bool z = xpsr >> 30 & 1;
    bool c = xpsr >> 29 & 1;
    bool v = xpsr >> 28 & 1;
    const bool holds[] = {z, c, n, v, c && !z, n == v, n == v && !z};
    return condition >= THUMB_ALWAYS || holds[condition / 2] != (condition & 1);
}

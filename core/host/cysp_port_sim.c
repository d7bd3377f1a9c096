/* SPDX-License-Identifier: MIT */
/* The host port: the core's own drivers, on simulated registers. */
#include <cycspan/port.h>

/* An IDE compiles every file that it finds, for the chip too. */
#if CYSP_PORT_IS_HOST
#include <cycspan/host.h>

static struct cysp_sim default_sim;
static struct cysp_sim *chosen_sim;

CYSP_NO_INSTRUMENT void cysp_host_use(struct cysp_sim *sim)
{
    chosen_sim = sim;
}

CYSP_NO_INSTRUMENT static struct cysp_sim *processor(void)
{
    if (!chosen_sim) {
        chosen_sim = &default_sim;
        cysp_sim_init(chosen_sim, CYSP_SIM_M4);
        cysp_sim_cpu_follow_real_time(chosen_sim, true);
    }
    return chosen_sim;
}

CYSP_NO_INSTRUMENT uint32_t cysp_port_read(uintptr_t address)
{
    return cysp_sim_cpu_read(processor(), (uint32_t)address, 4);
}

CYSP_NO_INSTRUMENT void cysp_port_write(uintptr_t address, uint32_t value)
{
    cysp_sim_cpu_write(processor(), (uint32_t)address, 4, value);
}

CYSP_NO_INSTRUMENT uint32_t cysp_port_lock(void)
{
    return cysp_sim_cpu_set_primask(processor(), true);
}

CYSP_NO_INSTRUMENT void cysp_port_unlock(uint32_t mask)
{
    cysp_sim_cpu_set_primask(processor(), mask);
}

CYSP_NO_INSTRUMENT uint32_t cysp_port_exception(void)
{
    return cysp_sim_cpu_ipsr(processor());
}

CYSP_NO_INSTRUMENT bool cysp_port_is_privileged(void)
{
    return cysp_sim_cpu_privileged(processor());
}

CYSP_NO_INSTRUMENT void cysp_port_set_clock(uint32_t core_hz)
{
    if (processor() == &default_sim) {
        cysp_sim_set_clock(&default_sim, core_hz);
    }
}

#endif

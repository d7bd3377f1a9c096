/* SPDX-License-Identifier: MIT */
/* The functions that ThreadX's ports call around each switch and interrupt. */
// lint-flags: -Itests/firmware/kernels
#include <cycspan.h>

#if __has_include(<tx_api.h>)
#include <tx_api.h>
#endif

/* An IDE compiles every file that it finds, whether or not the firmware uses this adapter. */
#if CYSP_CFG_ENABLE && (defined(CYSP_THREADX_H) || __has_include(<cycspan_threadx.h>))

#ifndef TX_ENABLE_EXECUTION_CHANGE_NOTIFY
#error "Include cycspan_threadx.h in tx_user.h, and define TX_INCLUDE_USER_DEFINE_FILE"
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): ThreadX's names */
extern TX_THREAD *_tx_thread_current_ptr;
extern TX_THREAD *_tx_thread_execute_ptr;

void _tx_execution_initialize(void);
void _tx_execution_thread_enter(void);
void _tx_execution_thread_exit(void);
void _tx_execution_isr_enter(void);
void _tx_execution_isr_exit(void);

CYSP_NO_INSTRUMENT void _tx_execution_initialize(void)
{
}

CYSP_NO_INSTRUMENT void _tx_execution_thread_enter(void)
{
    cysp_task_switch(_tx_thread_current_ptr, _tx_thread_current_ptr->tx_thread_name);
}

/* ThreadX has no idle thread. With none ready it waits inside PendSV, which is no thread's time. */
CYSP_NO_INSTRUMENT void _tx_execution_thread_exit(void)
{
    static const char idle[] = "idle";
    if (!_tx_thread_execute_ptr) {
        cysp_task_switch(idle, idle);
    }
}

CYSP_NO_INSTRUMENT void _tx_execution_isr_enter(void)
{
    cysp_tick();
}

CYSP_NO_INSTRUMENT void _tx_execution_isr_exit(void)
{
}
/* NOLINTEND(bugprone-reserved-identifier) */

#endif

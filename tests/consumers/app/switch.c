/* SPDX-License-Identifier: MIT */
/* Stands for a kernel's port: a hook would destroy its return address. */
#include "board.h"

__attribute__((naked)) void SVC_Handler(void)
{
    __asm__ volatile("bx lr");
}

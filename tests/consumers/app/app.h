/* SPDX-License-Identifier: MIT */
#ifndef APP_H
#define APP_H

#ifdef __cplusplus
extern "C" {
#endif

void filter(void);

#ifdef __cplusplus
}
#endif

#endif

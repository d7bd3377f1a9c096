# SPDX-License-Identifier: MIT
name: cycspan
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig

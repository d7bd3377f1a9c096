// SPDX-License-Identifier: MIT
// A bank of biquad filters and a vector's length, in single precision.
#include "workload.h"

enum {
    SECTIONS = 4
};

static float state[SECTIONS][2];

__attribute__((noinline)) static float filter(float sample)
{
    for (int i = 0; i < SECTIONS; i++) {
        float out = 0.2F * sample + state[i][0];
        state[i][0] = 0.4F * sample + 0.37F * out + state[i][1];
        state[i][1] = 0.2F * sample - 0.19F * out;
        sample = out;
    }
    return sample;
}

uint32_t workload(uint32_t seed)
{
    float energy = 0;
    for (int i = 0; i < 1000; i++) {
        seed = next_random(seed);
        float out = filter((float)(seed >> 20) / 4096.0F);
        energy += out * out / (1.0F + out);
    }
    return seed + (uint32_t)(energy * 1000.0F);
}

/* SPDX-License-Identifier: MIT */
/* gprof's gmon.out, version 1. A sample of its histogram stands for one cycle, unless the run is
 * long. A bin holds 16 bits, and gprof sums records over the same range into 31. */
#include "export/common/figures.h"
#include "export/common/tree.h"
#include "export/tools/remarks.h"
#include "export/tools/tools.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

enum {
    TAG_HISTOGRAM = 0,
    TAG_ARC = 1,
    BIN_BYTES = 2,
    UNIT_NAME_SIZE = 15,
    WIDEST_GAP = 128, /* in one record: gprof's time grows with the square of their number */
    HOT_SAMPLES = 16 * 0xFFFF, /* a bin with more is repeated on its own */
};

#define MOST_SAMPLES INT32_MAX
#define MOST_CALLS   (UINT64_C(1) << 48)

struct bin {
    uint64_t address, count;
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    size_t address_size;
    ARRAY(struct bin) bins;
    unsigned zeros; /* a sample is 10 to this power of cycles */
};

static void write_number(uint64_t number, size_t size, FILE *stream)
{
    for (size_t i = 0; i < size; i++) {
        putc_unlocked((uint8_t)(number >> 8 * i), stream);
    }
}

static int compare_bins(const void *left, const void *right)
{
    return COMPARE(((const struct bin *)left)->address, ((const struct bin *)right)->address);
}

static void add_bin(struct writer *writer, uint64_t address, uint64_t cycles)
{
    if (cycles > 0) {
        *ARRAY_PUSH(writer->bins) = (struct bin){address - address % BIN_BYTES, cycles};
    }
}

/* Without addresses, a function's cycles go to its first instruction. */
static void collect_bins(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        if (!profile_is_function(row)) {
            continue;
        }
        size_t count = 0;
        const struct profile_address *addresses = profile_code_of(&profile->code, i, &count);
        for (size_t j = 0; j < count; j++) {
            add_bin(writer, addresses[j].address, addresses[j].cycles);
        }
        /* gprof counts in pairs of bytes, and a host's function may start in the middle of one. */
        add_bin(writer, row->address + row->address % BIN_BYTES, count ? 0 : row->self_cycles);
    }
    ARRAY_SORT(writer->bins, compare_bins);
}

/* Rounds the running sum, so that errors do not add up. Merges bins of one address. */
static uint64_t scale_bins(struct writer *writer)
{
    uint64_t total = 0;
    for (size_t i = 0; i < writer->bins.count; i++) {
        total += writer->bins.items[i].count;
    }
    uint64_t scale = 1;
    for (; total / scale > MOST_SAMPLES; scale *= 10) {
        writer->zeros++;
    }
    size_t kept = 0;
    uint64_t carried = scale / 2;
    for (size_t i = 0; i < writer->bins.count; i++) {
        struct bin bin = writer->bins.items[i];
        carried += bin.count % scale;
        bin.count = bin.count / scale + carried / scale;
        carried %= scale;
        if (kept > 0 && writer->bins.items[kept - 1].address == bin.address) {
            writer->bins.items[kept - 1].count += bin.count;
        } else {
            writer->bins.items[kept++] = bin;
        }
    }
    writer->bins.count = kept;
    return scale;
}

/* Takes as much out of each bin as one record holds. True if some is left. */
static bool write_record(const struct writer *writer, struct bin *bins, size_t count)
{
    static const char units[][UNIT_NAME_SIZE] = {"cycles", "kcycles", "Mcycles", "Gcycles",
                                                 "Tcycles"};
    static const unsigned samples_a_unit[] = {1, 100, 10};
    FILE *stream = writer->stream;
    uint64_t low = bins[0].address;
    uint64_t size = bins[count - 1].address + BIN_BYTES - low;
    write_number(TAG_HISTOGRAM, 1, stream);
    write_number(low, writer->address_size, stream);
    write_number(low + size, writer->address_size, stream);
    write_number(size / BIN_BYTES, sizeof(uint32_t), stream);
    write_number(samples_a_unit[writer->zeros % 3], sizeof(uint32_t), stream);
    const char *unit = units[(writer->zeros + 2) / 3];
    fwrite(unit, 1, UNIT_NAME_SIZE, stream);
    putc_unlocked(unit[0], stream);

    bool has_more = false;
    for (uint64_t offset = 0; offset < size; offset += BIN_BYTES) {
        uint64_t samples = 0;
        if (bins->address == low + offset) {
            samples = MIN(bins->count, UINT16_MAX);
            bins->count -= samples;
            has_more |= bins->count > 0;
            bins++;
        }
        write_number(samples, sizeof(uint16_t), stream);
    }
    return has_more;
}

static bool shares_record(const struct bin *bin)
{
    return bin[1].address - bin[0].address <= WIDEST_GAP && bin[0].count <= HOT_SAMPLES &&
           bin[1].count <= HOT_SAMPLES;
}

/* gprof gives no flat profile of a file that has no histogram, so there is always one. */
static void write_histogram(struct writer *writer)
{
    if (writer->bins.count == 0) {
        (void)ARRAY_PUSH(writer->bins);
    }
    struct bin *bins = writer->bins.items;
    for (size_t first = 0, end = 1; first < writer->bins.count; first = end++) {
        while (end < writer->bins.count && shares_record(&bins[end - 1])) {
            end++;
        }
        while (write_record(writer, &bins[first], end - first)) {
        }
    }
}

static bool has_address(const struct graph_function *function)
{
    return function->row ? profile_is_function(function->row) : function->address != 0;
}

/* Returns how many functions have calls that no arc holds. */
static size_t write_arcs(const struct writer *writer)
{
    struct graph graph = graph_make(writer->profile);
    uint64_t *written = xcalloc(graph.functions.count, sizeof *written);
    for (size_t i = 0; i < graph.edges.count; i++) {
        const struct graph_edge *edge = &graph.edges.items[i];
        const struct graph_function *caller = &graph.functions.items[edge->caller];
        const struct graph_function *callee = &graph.functions.items[edge->callee];
        uint64_t left = has_address(caller) && has_address(callee) ? edge->calls : 0;
        written[edge->callee] += left;
        for (; left > 0; left -= MIN(left, UINT32_MAX)) {
            write_number(TAG_ARC, 1, writer->stream);
            write_number(caller->address, writer->address_size, writer->stream);
            write_number(callee->address, writer->address_size, writer->stream);
            write_number(MIN(left, UINT32_MAX), sizeof(uint32_t), writer->stream);
        }
    }
    size_t short_of_calls = 0;
    for (size_t i = 0; i < writer->profile->functions.count; i++) {
        short_of_calls += has_address(&graph.functions.items[i]) &&
                          written[i] < writer->profile->functions.items[i].calls;
    }
    free(written);
    graph_free(&graph);
    return short_of_calls;
}

static void remark_on_rows(const struct profile *profile, struct remarks *remarks)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *row = &profile->functions.items[i];
        if (!profile_is_function(row) && row->self_cycles > 0) {
            remarks_add(remarks, "%s has no address, so its %s cycles are left out.", row->name,
                        figure_count(row->self_cycles).text);
        }
    }
    remarks_add(remarks, "gprof misplaces the cycles of the ELF's last function, and of names such "
                         "as f.part.0, unless it gets -S with this list: (nm FIRMWARE.elf | sed "
                         "'s/ W / T /'; echo fffffffe T end)");
    remarks_add_untimed(remarks, profile);
    remarks_add_other_lists(remarks, profile);
}

bool gmon_accepts(const struct profile *profile, const struct export_options *options,
                  struct error *error)
{
    (void)options;
    if (profile_has_only_calls(profile) && profile->arcs.count == 0) {
        return error_set(error, "gmon.out holds cycles and arcs, and this profile has neither: "
                                "set CYSP_CFG_ARCS, or use --format csv");
    }
    double calls = 0;
    double cycles = 0;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        calls += (double)profile->nodes.items[i].calls;
    }
    for (size_t i = 0; i < profile->arcs.count; i++) {
        calls += (double)profile->arcs.items[i].calls;
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        cycles += (double)profile->functions.items[i].self_cycles;
    }
    for (size_t i = 0; i < profile->code.addresses.count; i++) {
        cycles += (double)profile->code.addresses.items[i].cycles;
    }
    return (calls <= (double)MOST_CALLS && cycles <= (double)INT64_MAX) ||
           error_set(error, "gmon.out cannot hold so many calls or cycles: use --format callgrind");
}

void gmon_write(const struct profile *profile, const struct export_options *options, FILE *stream)
{
    bool is_host = profile->cpu && strcmp(profile->cpu, "host") == 0;
    struct writer writer = {.profile = profile,
                            .stream = stream,
                            .address_size = is_host ? sizeof(uint64_t) : sizeof(uint32_t)};
    struct remarks remarks = remarks_of(profile, options, REMARKS_AS_WARNINGS);
    remark_on_rows(profile, &remarks);
    collect_bins(&writer);
    uint64_t scale = scale_bins(&writer);
    if (scale > 1) {
        remarks_add(&remarks, "Each function's cycles are rounded to a multiple of %s.",
                    figure_count(scale).text);
    }
    static const char header[20] = "gmon\1";
    fwrite(header, 1, sizeof header, stream);
    write_histogram(&writer);
    size_t short_of_calls = write_arcs(&writer);
    if (short_of_calls > 0) {
        remarks_add(&remarks,
                    "gprof counts only calls from a known caller, so some functions (%s) show "
                    "fewer than the table does.",
                    figure_count(short_of_calls).text);
    }
    free(writer.bins.items);
    remarks_free(&remarks);
}

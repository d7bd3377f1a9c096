/* SPDX-License-Identifier: MIT */
/* Source files, lines and inlined calls from DWARF. */
#include "support/path.h"
#include "symbols/units.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include <dwarf.h>

/* dwarf_decl_file takes file 0 to mean none, but in DWARF 5 it is the unit's own source. */
static const char *path_of(struct image *image, struct unit *unit, uint64_t number)
{
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (!unit || dwarf_getsrcfiles(&unit->die, &files, &count) != 0 || number >= count) {
        return NULL;
    }
    while (unit->paths.count <= number) {
        *ARRAY_PUSH(unit->paths) = NULL;
    }
    const char *name = dwarf_filesrc(files, number, NULL, NULL);
    if (name && !unit->paths.items[number]) {
        Dwarf_Attribute attribute;
        const char *directory =
            dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
        /* libdw has joined some names to it already, which shows only if it is relative. */
        bool is_joined = directory && path_shared_size(name, name) > strlen(directory) &&
                         strncmp(name, directory, strlen(directory)) == 0;
        unit->paths.items[number] = image_own(image, path_join(is_joined ? NULL : directory, name));
    }
    return unit->paths.items[number];
}

/* Where an entry is declared, or called. */
static bool place_of_die(struct image *image, Dwarf_Die *die, unsigned file_key, unsigned line_key,
                         struct image_frame *place)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_key, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, file_key, &attribute), &number) != 0) {
        return false;
    }
    place->file = path_of(image, unit_of(image, &attribute), number);
    place->line = (uint32_t)line;
    return place->file != NULL;
}

/* A live sequence at 0 begins and ends with functions of its unit. */
static bool is_live(const void *unit, uint64_t start, uint64_t end)
{
    const struct span *last = unit_function_at(unit, end - 1);
    return start > 1 || (unit_function_at(unit, 0) && last && last->end == end);
}

static void read_rows(const struct image *image, struct unit *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    unit->has_rows = true;
    if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) != 0) {
        return;
    }
    const char *pattern = ".[dz]*ebug_line"; /* .debug_line or .zdebug_line */
    Elf_Scn *section = NULL;
    for (Elf_Data *data; (data = unit_next_section(image, pattern, &section));) {
        if (offset < data->d_size) {
            line_program_run((const uint8_t *)data->d_buf + offset, data->d_size - offset, is_live,
                             unit, &unit->rows);
        }
    }
}

static struct line_row row_among_dropped(const struct image *image, struct unit *unit,
                                         uint64_t address)
{
    if (!unit->has_rows) {
        read_rows(image, unit);
    }
    size_t below = ARRAY_COUNT_UP_TO(unit->rows.list, start, address);
    return below && address < unit->rows.list.items[below - 1].end
               ? unit->rows.list.items[below - 1]
               : (struct line_row){0};
}

static struct line_row row_at(const struct image *image, struct unit *unit, uint64_t address)
{
    if (unit->dropped_end > 0 && image->reader->is_arm) {
        return row_among_dropped(image, unit, address);
    }
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    Dwarf_Files *files = NULL;
    size_t file = 0;
    int line = 0;
    if (dwarf_lineno(row, &line) != 0 || dwarf_line_file(row, &files, &file) != 0) {
        return (struct line_row){0};
    }
    return (struct line_row){.file = (uint32_t)file, .line = (uint32_t)line};
}

bool image_source_line(struct image *image, uint64_t address, const char **file, uint32_t *line)
{
    struct unit *unit = unit_at(image, address);
    struct line_row row = unit ? row_at(image, unit, address) : (struct line_row){0};
    const char *path = row.line ? path_of(image, unit, row.file) : NULL;
    if (path) {
        *file = path;
        *line = row.line;
    }
    return path != NULL;
}

/* GCC gives some functions, such as newlib's qsort, the place of their prototype. */
static void pass_over_prototype(struct image *image, uint64_t start, struct image_frame *place)
{
    struct image_frames frames = {0};
    image_frames_at(image, start, &frames);
    const struct image_frame *own = frames.list.count ? &ARRAY_LAST(frames.list) : NULL;
    if (own && own->file && fnmatch("*.c", own->file, 0) == 0) {
        *place = *own;
    }
    free(frames.list.items);
}

bool image_definition_line(struct image *image, uint64_t address, const char **file, uint32_t *line)
{
    const struct unit *unit = unit_at(image, address);
    struct span *function = unit ? unit_function_at(unit, address) : NULL;
    struct image_frame place;
    if (!function ||
        !place_of_die(image, &function->die, DW_AT_decl_file, DW_AT_decl_line, &place)) {
        return image_source_line(image, address, file, line);
    }
    if (fnmatch("*.h", place.file, 0) == 0) {
        pass_over_prototype(image, function->start, &place);
    }
    *file = place.file;
    *line = place.line;
    return true;
}

void image_find_inlined(struct image *image, void (*found)(void *user, const char *symbol),
                        void *user)
{
    struct unit *unit;
    for (size_t number = 0; (unit = unit_with_calls(image, number)); number++) {
        for (size_t i = 0; i < unit->calls.count; i++) {
            found(user, scopes_name_call(image, &unit->calls.items[i].die));
        }
    }
}

void image_frames_at(struct image *image, uint64_t address, struct image_frames *frames)
{
    struct image_frame frame = {0};
    struct unit *unit = unit_at(image, address);
    size_t index = unit ? unit_call_at(image, unit, address) : NO_SPAN;
    frames->list.count = 0;
    if (!image_source_line(image, address, &frame.file, &frame.line) && index == NO_SPAN) {
        return;
    }
    for (; index != NO_SPAN; index = unit->calls.items[index].caller) {
        Dwarf_Die *call = &unit->calls.items[index].die;
        frame.inlined = scopes_name_call(image, call);
        struct image_frame definition;
        if (place_of_die(image, call, DW_AT_decl_file, DW_AT_decl_line, &definition)) {
            frame.defined_in = definition.file;
            frame.defined_at = definition.line;
            frame.file = frame.file ? frame.file : definition.file;
        }
        *ARRAY_PUSH(frames->list) = frame;
        frame = (struct image_frame){0};
        place_of_die(image, call, DW_AT_call_file, DW_AT_call_line, &frame);
    }
    *ARRAY_PUSH(frames->list) = frame;
}

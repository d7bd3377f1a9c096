/* SPDX-License-Identifier: MIT */
/* One dump: the sound lines that belong together, and the profile that they make. */
#ifndef CYCSPAN_CAPTURE_DUMP_H
#define CYCSPAN_CAPTURE_DUMP_H

#include "capture/line.h"
#include "profile/profile.h"
#include "symbols/image.h"

enum {
    DUMP_MAX_LINES = 1 << 20
};

struct dump_line {
    char type;
    size_t first_field, count; /* in the dump's `fields` */
    char *text;                /* NULL if it has none */
};

/* Starts zeroed. */
struct dump {
    uint64_t number;    /* with its fingerprint */
    uint64_t next_line; /* one past the number of the last line seen */
    bool is_from_ram;   /* so it has no anchors, and its ELF has been checked */
    ARRAY(struct dump_line) lines;
    ARRAY(uint64_t) fields;
};

/* Whether the line could be a later one of this dump. */
bool dump_is_continued_by(const struct dump *dump, const struct capture_line *line);
void dump_add(struct dump *dump, const struct capture_line *line);
void dump_clear(struct dump *dump);
void dump_free(struct dump *dump);

/* The first of its copies that arrived, or NULL. */
const struct dump_line *dump_header(const struct dump *dump);
const struct dump_line *dump_find(const struct dump *dump, char type); /* the first, or NULL */
bool dump_has_end(const struct dump *dump);
bool dump_is_whole(const struct dump *dump);

/* A lost ending counts as one, however long it was. */
uint64_t dump_missing_lines(const struct dump *dump);

/* A field that the line lacks reads as 0. */
uint64_t dump_field(const struct dump *dump, const struct dump_line *line, size_t index);

/* Needs the header. `name` is the log's, for messages; `image` may be NULL. */
bool dump_to_profile(const struct dump *dump, const char *name, const struct image *image,
                     struct profile *profile, struct error *error);

#endif

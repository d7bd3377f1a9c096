/* SPDX-License-Identifier: MIT */
/* DWARF 2 to 5, section 6.2, in its 32-bit little-endian form. */
#include "symbols/line_program.h"

#include <dwarf.h>

struct program {
    const uint8_t *at, *end;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    uint8_t address_step, line_range, first_special;
    int line_base;

    uint64_t address;
    uint32_t file, line;
    size_t first_row; /* of this sequence */
    struct line_rows *rows;
};

static uint64_t take(struct program *program, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && program->at < program->end; i++) {
        value |= (uint64_t)*program->at++ << (8 * i % 64);
    }
    return value;
}

static uint64_t take_leb128(struct program *program, bool is_signed)
{
    uint64_t value = 0;
    uint64_t byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 63; shift += 7) {
        byte = take(program, 1);
        value |= (byte & 0x7F) << shift;
    }
    return is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value;
}

static const uint8_t *after(const struct program *program, uint64_t size)
{
    return program->at + MIN(size, (uint64_t)(program->end - program->at));
}

static bool take_header(struct program *program)
{
    uint64_t size = take(program, 4);
    program->end = after(program, size);
    uint64_t version = take(program, 2);
    take(program, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    size = take(program, 4);
    const uint8_t *code = after(program, size);
    program->address_step = (uint8_t)take(program, 1);
    take(program, version >= 4 ? 2 : 1); /* operations in an instruction, and is_stmt */
    program->line_base = (int)(take(program, 1) ^ 0x80) - 0x80;
    program->line_range = (uint8_t)take(program, 1);
    program->first_special = (uint8_t)take(program, 1);
    program->operand_counts = program->at - 1;
    program->at = code;
    return program->line_range && code - program->operand_counts >= program->first_special;
}

static void begin_sequence(struct program *program)
{
    program->address = 0;
    program->file = program->line = 1;
    program->first_row = program->rows->list.count;
}

/* Of several rows at one address, the last stands. */
static void end_row(struct program *program)
{
    if (program->rows->list.count > program->first_row) {
        struct line_row *last = &ARRAY_LAST(program->rows->list);
        last->end = program->address;
        program->rows->list.count -= last->end <= last->start;
    }
}

static void add_row(struct program *program)
{
    end_row(program);
    *ARRAY_PUSH(program->rows->list) =
        (struct line_row){program->address, 0, program->file, program->line};
}

static void run_special(struct program *program, unsigned opcode, bool adds_row)
{
    unsigned steps = opcode - program->first_special;
    program->address += (uint64_t)(steps / program->line_range) * program->address_step;
    if (adds_row) {
        program->line += (uint32_t)program->line_base + steps % program->line_range;
        add_row(program);
    }
}

static void run_standard(struct program *program, unsigned opcode)
{
    switch (opcode) {
    case DW_LNS_copy:
        add_row(program);
        break;
    case DW_LNS_advance_pc:
        program->address += take_leb128(program, false) * program->address_step;
        break;
    case DW_LNS_advance_line:
        program->line += (uint32_t)take_leb128(program, true);
        break;
    case DW_LNS_set_file:
        program->file = (uint32_t)take_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        run_special(program, UINT8_MAX, false);
        break;
    case DW_LNS_fixed_advance_pc:
        program->address += take(program, 2);
        break;
    default:
        for (unsigned i = 0; i < program->operand_counts[opcode]; i++) {
            take_leb128(program, false);
        }
    }
}

/* Returns whether it ends the sequence. */
static bool run_extended(struct program *program)
{
    uint64_t size = take_leb128(program, false);
    const uint8_t *next = after(program, size);
    uint64_t opcode = size ? take(program, 1) : 0;
    if (opcode == DW_LNE_set_address) {
        program->address = take(program, (size_t)(next - program->at));
    }
    program->at = next;
    return opcode == DW_LNE_end_sequence;
}

static int compare_rows(const void *left, const void *right)
{
    return COMPARE(((const struct line_row *)left)->start, ((const struct line_row *)right)->start);
}

void line_program_run(const uint8_t *bytes, size_t size,
                      bool (*is_live)(const void *user, uint64_t start, uint64_t end),
                      const void *user, struct line_rows *rows)
{
    struct program program = {.at = bytes, .end = bytes + size, .rows = rows};
    begin_sequence(&program);
    for (bool is_sound = take_header(&program); is_sound && program.at < program.end;) {
        unsigned opcode = (unsigned)take(&program, 1);
        if (opcode != 0 && opcode >= program.first_special) {
            run_special(&program, opcode, true);
        } else if (opcode != 0) {
            run_standard(&program, opcode);
        } else if (run_extended(&program)) {
            end_row(&program);
            if (rows->list.count > program.first_row &&
                !is_live(user, rows->list.items[program.first_row].start, program.address)) {
                rows->list.count = program.first_row;
            }
            begin_sequence(&program);
        }
    }
    rows->list.count = program.first_row;
    ARRAY_SORT(rows->list, compare_rows);
}

#include "tools/debug/values.h"

#include <assert.h>
#include <ctype.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Nothing is mapped below this. */
enum { MAX_OFFSET = 1 << 16 };

const PtxType *type_named(const char *name) {
    static const struct {
        const char *names, *type;
    } spellings[] = {
        {"char|int8_t", "s8"},    {"uchar|uint8_t|bool", "u8"},
        {"short|int16_t", "s16"}, {"ushort|uint16_t", "u16"},
        {"int|int32_t", "s32"},   {"unsigned|uint|uint32_t", "u32"},
        {"long|int64_t", "s64"},  {"ulong|uint64_t|size_t", "u64"},
        {"half|__half", "f16"},   {"float", "f32"},
        {"double", "f64"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (ptx_word_index(spellings[i].names, name) >= 0)
            return ptx_type(spellings[i].type);
    const PtxType *type = ptx_type(name);
    return type && type->kind <= PTX_FLOAT && type->lanes == 1 && type->bits >= 8 && type->bits <= 64 ? type : NULL;
}

const PtxType *take_type(const char **text) {
    const PtxType *type = NULL;
    for (const PtxType *first = NULL;; first = first ?: type) {
        size_t length = strcspn(*text, " \t*)[");
        const PtxType *next = type_named(arena_copy(&scratch, *text, length));
        if (!next)
            return type;
        if (!first || next != ptx_type("s32"))
            type = first ? ptx_sized_type(first->kind, next->bits) : next;
        *text = skip_spaces(*text + length);
    }
}

/* Offsets count through the variables of a space, as if they lay end to end. */
static bool lies_in(uint64_t *offset, uint64_t size) {
    if (*offset < size)
        return true;
    *offset -= size;
    return false;
}

static const char *at_offset(const Scope *scope, PtxSpace space, uint64_t offset) {
    const TracedLaunch *launch = scope->thread->block->launch;
    const PtxSymbolVec *symbols = &scope->frame->function->symbols;
    uint64_t rest = offset;
    if (space == PTX_PARAM && offset < launch->launch->kernel->info->param_bytes)
        return (const char *)launch->model->params + offset;
    vec_each(constant, &launch->constants)
        if (space == PTX_CONST && lies_in(&rest, (*constant)->info->size))
            return (*constant)->address + rest;
    vec_each(symbol, symbols)
        if (space == PTX_LOCAL && (*symbol)->space == PTX_LOCAL && lies_in(&rest, (*symbol)->size))
            return (const char *)scope->frame->addresses[symbol - symbols->items] + rest;
    refuse("offset %" PRIu64 " lies beyond the %s memory here", offset, ptx_space_name(space));
}

const char *host_address(const Scope *scope, PtxSpace space, uint64_t address) {
    bool is_offset = space == PTX_SHARED ? address < OCELOT_SHARED_WINDOW_BYTES
                                         : space >= PTX_LOCAL && space <= PTX_PARAM && address < MAX_OFFSET;
    if (!is_offset)
        return (const char *)address;
    if (!scope->thread)
        refuse("the program has stopped outside a kernel");
    return space == PTX_SHARED ? scope->thread->block->block->abi.shared + address : at_offset(scope, space, address);
}

/* The system refuses to write to a pipe what this process cannot read. */
bool read_host_memory(void *to, const char *from, size_t bytes) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    size_t done = 0;
    for (ssize_t count = 1; done < bytes && count > 0; done += count > 0 ? (size_t)count : 0)
        if ((count = write(ends[1], from + done, bytes - done)) > 0)
            count = read(ends[0], (char *)to + done, (size_t)count);
    close(ends[0]);
    close(ends[1]);
    return done == bytes;
}

const char *address_text(PtxSpace space, uint64_t address) {
    return arena_printf(&scratch, "%s%s0x%" PRIx64, space ? ptx_space_name(space) : "", space ? " " : "", address);
}

void read_memory(const Scope *scope, void *to, PtxSpace space, uint64_t address, size_t bytes) {
    if (!read_host_memory(to, host_address(scope, space, address), bytes))
        refuse("cannot read the memory at %s", address_text(space, address));
}

Value rvalue(const Scope *scope, Value value) {
    if (!value.is_lvalue)
        return value;
    if (value.length)
        return (Value){ptx_type("u64"), value.address, .space = value.space, .pointee = value.type};
    Value read = {.type = value.type};
    if (scope->prefers_floats && value.type->kind == PTX_BITS && value.space < PTX_PARAM)
        read.type = ptx_sized_type(PTX_FLOAT, value.type->bits) ?: value.type;
    size_t bytes = min_size(size_of_type(value.type), sizeof read.bits);
    read_memory(scope, &read.bits, value.space, value.address, bytes);
    return read;
}

Value integer_value(int64_t number) {
    return (Value){ptx_type("s64"), .bits = (uint64_t)number};
}

Value real_value(double number) {
    Value value = {.type = ptx_type("f64")};
    memcpy(&value.bits, &number, sizeof number);
    return value;
}

static uint64_t low_bits(uint64_t bits, unsigned count) {
    return count < 64 ? bits & ((1ULL << count) - 1) : bits;
}

int64_t integer_of(Value value) {
    if (value.type->kind == PTX_FLOAT)
        return fabs(real_of(value)) < (double)INT64_MAX ? (int64_t)real_of(value) : 0;
    unsigned spare = value.type->bits < 64 ? 64 - value.type->bits : 0;
    bool is_signed = value.type->kind == PTX_SIGNED || value.type->kind == PTX_BITS;
    return is_signed ? (int64_t)(value.bits << spare) >> spare : (int64_t)low_bits(value.bits, value.type->bits);
}

/* Of a pair, the first. The format e4m3 has no infinity. */
double real_of(Value value) {
    const PtxType *type = value.type;
    if (type->kind != PTX_FLOAT)
        return type->kind == PTX_UNSIGNED ? (double)(uint64_t)integer_of(value) : (double)integer_of(value);
    unsigned sign_bit = type->bits / type->lanes - 1, fraction_bits = sign_bit - type->exponent_bits;
    assert(type->exponent_bits < 16 && fraction_bits < 64);
    uint64_t fraction = low_bits(value.bits, fraction_bits), all_ones = low_bits(UINT64_MAX, fraction_bits);
    int exponent = (int)low_bits(value.bits >> fraction_bits, type->exponent_bits),
        top = (1 << type->exponent_bits) - 1;
    double size =
        ldexp((double)(fraction + (exponent ? all_ones + 1 : 0)), (exponent ?: 1) - top / 2 - (int)fraction_bits);
    if (exponent == top && (type->exponent_bits > 4 || fraction == all_ones))
        size = fraction ? NAN : INFINITY;
    return value.bits >> sign_bit & 1 ? -size : size;
}

Value convert(Value value, const PtxType *type) {
    if (type->kind != PTX_FLOAT)
        return (Value){type, .bits = low_bits((uint64_t)integer_of(value), type->bits)};
    if (type == ptx_type("f64"))
        return real_value(real_of(value));
    if (type != ptx_type("f32"))
        refuse("there is no cast to %s; the format /%s shows bits as one", type->name, type->name);
    Value single = {.type = type};
    memcpy(&single.bits, &(float){(float)real_of(value)}, sizeof(float));
    return single;
}

bool is_true(Value value) {
    return real_of(value) != 0;
}

/* With the fewest digits that give the same number back. */
static const char *real_text(Value value) {
    double number = real_of(value);
    for (int digits = FLT_DIG;; digits++) {
        const char *text = arena_printf(&scratch, "%.*g", digits, number);
        double read = strtod(text, NULL);
        if (digits == DBL_DECIMAL_DIG || (value.type->bits < 64 ? (float)read == (float)number : read == number))
            return text;
    }
}

/* Bits have no type in PTX, so they are shown as what they most likely are. */
static const char *untyped_text(Value value) {
    static const double smallest = 1e-12, largest = 1e12;
    enum { SMALL_BITS = 40 };
    int64_t number = integer_of(value);
    const char *hex = arena_printf(&scratch, "0x%" PRIx64, value.bits);
    const PtxType *real = value.type->bits >= 32 ? ptx_sized_type(PTX_FLOAT, value.type->bits) : NULL;
    double size = real ? fabs(real_of((Value){real, .bits = value.bits})) : 0;
    const char *text =
        number >> SMALL_BITS && ~(number >> SMALL_BITS) ? hex : arena_printf(&scratch, "%" PRId64, number);
    if (!real || size < smallest || !(size < largest))
        return text;
    return arena_printf(&scratch, "%s (%s %s)", text, real->name, real_text((Value){real, .bits = value.bits}));
}

const char *bytes_text(const PtxType *type, const char *bytes, char letter) {
    static const PtxTypeKind kinds[] = {PTX_BITS, PTX_SIGNED, PTX_UNSIGNED, PTX_FLOAT, PTX_SIGNED};
    if (type->bits > 64 || type->lanes > 1) {
        const PtxType *half = ptx_sized_type(type->kind, type->bits / 2);
        return arena_printf(&scratch, "{%s, %s}", bytes_text(half, bytes, letter),
                            bytes_text(half, bytes + size_of_type(half), letter));
    }
    Value value = {.type = type};
    memcpy(&value.bits, bytes, size_of_type(type));
    if (type->kind == PTX_PREDICATE)
        return value.bits & 1 ? "true" : "false";
    PtxTypeKind kind = letter ? kinds[strchr(FORMAT_LETTERS, letter) - FORMAT_LETTERS] : type->kind;
    value.type = kind == type->kind ? type : ptx_sized_type(kind, type->bits) ?: type;
    if (letter == 'x')
        return arena_printf(&scratch, "0x%0*" PRIx64, (int)type->bits / 4, value.bits);
    if (letter == 'c' && value.bits < 0x80 && isprint((int)value.bits))
        return arena_printf(&scratch, "'%c'", (int)value.bits);
    switch (value.type->kind) {
    case PTX_FLOAT: return real_text(value);
    case PTX_UNSIGNED: return arena_printf(&scratch, "%" PRIu64, value.bits);
    case PTX_SIGNED: return arena_printf(&scratch, "%" PRId64, integer_of(value));
    default: return untyped_text(value);
    }
}

/* Finds the row of ops.def that an opcode and its modifiers belong to. */
#include "frontend/parse.h"

#include <string.h>

const PtxForm ptx_forms[] = {
#define PURE(opcode, meaning, modifiers, operands) {opcode, modifiers, operands, PTX_FORM_PURE, NULL},
#define EFFECT(opcode, meaning, modifiers, operands) {opcode, modifiers, operands, PTX_FORM_EFFECT, NULL},
#define MISSING(opcode, feature, modifiers, operands) {opcode, modifiers, operands, PTX_FORM_MISSING, feature},
#include "frontend/ops.def"
};

enum { MAX_GROUPS = 16, MAX_WORD_BYTES = 64 };

typedef enum WordClass { WORD_PLAIN, WORD_TYPE, WORD_SPACE, WORD_LAYOUT } WordClass;

typedef struct Group {
    const char *words;
    int length;
    WordClass class;
    bool is_hint, is_optional, is_taken;
} Group;

typedef struct Pattern {
    Group groups[MAX_GROUPS];
    unsigned count;
    bool is_open;
} Pattern;

/* What the rows that did not fit have shown about a mistake. */
typedef struct Mismatch {
    const char *opcode;  /* The longest that the mnemonic starts with. */
    uint32_t recognized; /* The modifiers that some row of that opcode knows. */
    Group lacking;       /* All that was missing from one row. */
} Mismatch;

int ptx_word_index(const char *alternatives, const char *word) {
    size_t length = strlen(word);
    for (int index = 0;; index++) {
        size_t size = strcspn(alternatives, "| ?,");
        if (size == length && memcmp(alternatives, word, length) == 0)
            return index;
        if (alternatives[size] != '|')
            return -1;
        alternatives += size + 1;
    }
}

bool ptx_has_modifier(const PtxMnemonic *mnemonic, const char *alternatives) {
    for (unsigned i = 0; i < mnemonic->modifier_count; i++)
        if (ptx_word_index(alternatives, mnemonic->modifiers[i]) >= 0)
            return true;
    return false;
}

static WordClass class_of(const char *word) {
    if (ptx_type(word))
        return WORD_TYPE;
    if (ptx_space(word) != PTX_GENERIC)
        return WORD_SPACE;
    return ptx_word_index("row|col", word) >= 0 ? WORD_LAYOUT : WORD_PLAIN;
}

static Pattern read_pattern(const char *text) {
    Pattern pattern = {0};
    for (; *text && strcmp(text, "...") != 0; text += strspn(text, " ")) {
        Group *group = &pattern.groups[pattern.count++];
        group->is_hint = *text == '~';
        group->words = text + group->is_hint;
        group->length = (int)strcspn(group->words, " ?");
        group->is_optional = group->is_hint || group->words[group->length] == '?';
        char first[MAX_WORD_BYTES];
        snprintf(first, sizeof first, "%.*s", (int)strcspn(group->words, "| ?"), group->words);
        group->class = class_of(first);
        text += strcspn(text, " ");
    }
    pattern.is_open = *text != '\0';
    return pattern;
}

static Group *find_group(Pattern *pattern, const char *word) {
    for (Group *group = pattern->groups; group < pattern->groups + pattern->count; group++) {
        if (group->is_taken)
            continue;
        if (ptx_word_index(group->words, word) >= 0)
            return group;
        if (group->class != WORD_PLAIN && group->class == class_of(word) && !group->is_optional)
            return NULL;
    }
    return NULL;
}

/* Records the modifiers that have fields of their own. */
static bool settle(PtxMnemonic *mnemonic, const char *word) {
    WordClass class = class_of(word);
    if (class == WORD_TYPE && mnemonic->type_count < PTX_MAX_TYPES)
        mnemonic->types[mnemonic->type_count++] = ptx_type(word);
    else if (class == WORD_SPACE && mnemonic->space_count < COUNT_OF(mnemonic->spaces))
        mnemonic->spaces[mnemonic->space_count++] = ptx_space(word);
    else if (ptx_word_index("v2|v4|v8|x1|x2|x4", word) >= 0)
        mnemonic->vector_length = (unsigned)(word[1] - '0');
    else
        return false;
    return true;
}

static bool match(PtxMnemonic *mnemonic, Mismatch *mismatch) {
    Pattern pattern = read_pattern(mnemonic->form->modifiers);
    bool takes_all = true;
    for (unsigned i = 0; i < mnemonic->modifier_count; i++) {
        const char *word = mnemonic->modifiers[i];
        Group *group = find_group(&pattern, word);
        takes_all &= group || pattern.is_open;
        for (unsigned k = 0; k < pattern.count; k++)
            mismatch->recognized |= (uint32_t)(ptx_word_index(pattern.groups[k].words, word) >= 0) << i;
        bool is_implied = group && (group->is_hint || (!group->is_optional && (size_t)group->length == strlen(word)));
        mnemonic->settled |= (uint32_t)(settle(mnemonic, word) || is_implied) << i;
        if (group)
            group->is_taken = true;
    }
    for (const Group *group = pattern.groups; takes_all && group < pattern.groups + pattern.count; group++) {
        if (group->is_taken || group->is_optional)
            continue;
        if (!pattern.is_open && !mismatch->lacking.words)
            mismatch->lacking = *group;
        return false;
    }
    return takes_all;
}

static bool has_opcode(const char *text, const char *opcode) {
    size_t length = strlen(opcode);
    return strncmp(text, opcode, length) == 0 && (text[length] == '.' || text[length] == '\0');
}

static bool split(Parser *p, PtxMnemonic *mnemonic, const char *text, const char *opcode) {
    *mnemonic = (PtxMnemonic){.text = text, .vector_length = 1};
    char *rest = text[strlen(opcode)] ? arena_strdup(p->arena, text + strlen(opcode) + 1) : NULL;
    while (rest && mnemonic->modifier_count < PTX_MAX_MODIFIERS) {
        const char *word = strsep(&rest, ".");
        /* ptxas lets these be repeated. */
        if (ptx_word_index("approx|sat|shiftamt|sync|uni", word) < 0 || !ptx_has_modifier(mnemonic, word))
            mnemonic->modifiers[mnemonic->modifier_count++] = word;
    }
    return !rest;
}

static void report(Parser *p, Loc loc, const char *text, const Mismatch *mismatch) {
    if (!mismatch->opcode) {
        parse_error(p, loc, "unknown instruction '%s'", text);
        return;
    }
    PtxMnemonic mnemonic;
    split(p, &mnemonic, text, mismatch->opcode);
    for (unsigned i = 0; i < mnemonic.modifier_count; i++) {
        const char *word = mnemonic.modifiers[i];
        if (mismatch->recognized >> i & 1)
            continue;
        const PtxType *type = ptx_type(word);
        /* ptxas passes over these in some instructions. */
        if ((type && type->kind == PTX_OPAQUE) || ptx_word_index("any|col|pred|row|uni", word) >= 0)
            parse_error(p, loc, "'.%s' is not supported in '%s'", word, mismatch->opcode);
        else
            parse_error(p, loc, "'%s' does not accept %s '.%s'", mismatch->opcode, type ? "type" : "modifier", word);
        return;
    }
    const Group *lacking = &mismatch->lacking;
    if (lacking->words && lacking->class == WORD_TYPE)
        parse_error(p, loc, "'%s' lacks a type", text);
    else if (lacking->words)
        parse_error(p, loc, "'%s' lacks a modifier: %.*s", text, lacking->length, lacking->words);
    else
        parse_error(p, loc, "the modifiers and types of '%s' do not go together", text);
}

const PtxMnemonic *find_mnemonic(Parser *p, Loc loc, const char *text) {
    PtxMnemonic *mnemonic = string_map_get(&p->mnemonics, text);
    if (mnemonic)
        return mnemonic;
    mnemonic = arena_new(p->arena, PtxMnemonic);
    Mismatch mismatch = {0}, ignored = {0};
    for (const PtxForm *form = ptx_forms; form < ptx_forms + COUNT_OF(ptx_forms); form++) {
        if (!has_opcode(text, form->opcode))
            continue;
        if (!mismatch.opcode || strlen(form->opcode) > strlen(mismatch.opcode))
            mismatch = (Mismatch){.opcode = form->opcode};
        if (!split(p, mnemonic, text, form->opcode))
            continue;
        mnemonic->form = form;
        if (match(mnemonic, strcmp(form->opcode, mismatch.opcode) == 0 ? &mismatch : &ignored)) {
            string_map_put(p->arena, &p->mnemonics, text, mnemonic);
            return mnemonic;
        }
    }
    report(p, loc, text, &mismatch);
    return NULL;
}

/* Commands come from a script, then from a terminal. Without a script they may also come from a pipe. */
#include "tools/debug/debugger.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <histedit.h>
#include <setjmp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROMPT "(ocelot) "

enum { HISTORY_LINES = 500, FIRST_FREE_FILE = 3 };

static struct {
    FILE *in, *out; /* The first is NULL if only the script counts. */
    const json_t *script;
    size_t next;
    EditLine *editor;
    History *history;
    jmp_buf *on_refusal;
} console;

/* That of `ocelot` itself, since a wrapper may have redirected the program's. */
static FILE *open_standard(int file, json_int_t supervisor, const char *mode) {
    const char *path = arena_printf(&scratch, "/proc/%lld/fd/%d", supervisor, file);
    struct stat theirs, own;
    bool is_other = supervisor && stat(path, &theirs) == 0 &&
                    (fstat(file, &own) != 0 || own.st_dev != theirs.st_dev || own.st_ino != theirs.st_ino);
    FILE *stream = is_other ? fopen(path, mode) : NULL;
    return stream ?: fdopen(fcntl(file, F_DUPFD_CLOEXEC, FIRST_FREE_FILE), file == STDIN_FILENO ? "r" : "w");
}

void open_console(const json_t *options) {
    json_int_t supervisor = json_integer_at(options, "supervisor");
    console.script = json_object_get(options, "script");
    console.out = open_standard(STDOUT_FILENO, supervisor, "ae") ?: stderr;
    if (!json_is_true(json_object_get(options, "batch")))
        console.in = open_standard(STDIN_FILENO, supervisor, "re");
    if (console.in)
        setvbuf(console.in, NULL, _IONBF, 0); /* What follows a command may be the program's. */
}

bool console_is_terminal(void) {
    return console.in && isatty(fileno(console.in));
}

/* Source text must not steer the terminal. */
void say(const char *format, ...) {
    Arena arena = {0};
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(&arena, format, args);
    va_end(args);
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c) && !strchr("\t\n", *c))
            *c = '?';
    fflush(stdout);
    fputs(text, console.out);
    fflush(console.out);
    arena_free(&arena);
}

static char *prompt_text(EditLine *editor) {
    (void)editor;
    return PROMPT;
}

static void start_editor(void) {
    HistEvent event;
    console.history = history_init();
    history(console.history, &event, H_SETSIZE, HISTORY_LINES);
    history(console.history, &event, H_SETUNIQUE, 1);
    console.editor = el_init("ocelot", console.in, console.out, stderr);
    el_set(console.editor, EL_PROMPT, prompt_text);
    el_set(console.editor, EL_EDITOR, "emacs");
    el_set(console.editor, EL_HIST, history, console.history);
    el_set(console.editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_source(console.editor, NULL);
}

static const char *edit_line(void) {
    if (!console.editor)
        start_editor();
    int count;
    const char *line = el_gets(console.editor, &count);
    if (!line)
        say("\n");
    else if (*skip_spaces(line))
        history(console.history, &(HistEvent){0}, H_ENTER, line);
    return !line && count < 0 && errno == EINTR ? "#" : line;
}

static const char *read_line(void) {
    Vec(char) line = {0};
    int c;
    while ((c = getc(console.in)) != EOF && c != '\n')
        vec_push(&scratch, &line, (char)c);
    return c == EOF && !line.count ? NULL : arena_copy(&scratch, line.items ?: "", line.count);
}

/* What nobody has typed is shown, so that the output reads like a session. */
const char *read_command(void) {
    for (;;) {
        const char *line = json_string_value(json_array_get(console.script, console.next++));
        if (!line && console_is_terminal() && isatty(fileno(console.out)))
            return edit_line();
        if (!line && console_is_terminal()) {
            say(PROMPT);
            return read_line();
        }
        if (!line && (console.script || !console.in || !(line = read_line())))
            return NULL;
        line = skip_spaces(line);
        if (*line && *line != '#') {
            say(PROMPT "%.*s\n", (int)strcspn(line, "\r"), line);
            return line;
        }
    }
}

bool attempt(void (*function)(void *data), void *data) {
    jmp_buf here, *outer = console.on_refusal;
    console.on_refusal = &here;
    if (setjmp(here)) {
        console.on_refusal = outer;
        return false;
    }
    function(data);
    console.on_refusal = outer;
    return true;
}

void refuse(const char *format, ...) {
    va_list args;
    va_start(args, format);
    say("error: %s\n", arena_vprintf(&scratch, format, args));
    va_end(args);
    longjmp(*console.on_refusal, 1);
}

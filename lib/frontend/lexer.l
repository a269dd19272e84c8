/* PTX tokens. An opcode and its modifiers are one name, and so are `%tid` and `.x`. */
%option reentrant bison-bridge bison-locations noyywrap nounput noinput nodefault never-interactive 8bit full ecs
%option prefix="ptx_yy" extra-type="Parser *"
%x COMMENT
%s SKIM

%{
#include "grammar.h"

#define YYSTYPE PTX_YYSTYPE
#define YYLTYPE PTX_YYLTYPE
#define YY_DECL static int scan(YYSTYPE *yylval_param, YYLTYPE *yylloc_param, yyscan_t yyscanner)
#define YY_USER_ACTION advance(yyextra, yylloc, yytext, yyleng);
#define TEXT(token, skipped_before, skipped_after)                                                                     \
    (yylval->text = arena_copy(yyextra->arena, yytext + (skipped_before), yyleng - (skipped_before) - (skipped_after)), token)
#define LINKED(linkage_) (yylval->linkage = (linkage_), LINKAGE)

static void advance(Parser *p, Loc *loc, const char *text, int length) {
    *loc = p->next;
    Loc next = p->next;
    for (int i = 0; i < length; i++) {
        next.line += text[i] == '\n';
        next.column = text[i] == '\n' ? 1 : next.column + 1;
    }
    p->next = next;
}

/* Braces and semicolons are told apart here, so that the grammar can find the end of a broken statement. */
static int open_brace(Parser *p) {
    int before = p->previous_token;
    bool starts_operand = p->block_depth && (before == NAME || before == WORD || before == TYPE || before == ',' ||
                                             before == '[' || before == '(');
    if (p->list_depth || before == '=' || starts_operand)
        return p->list_depth++, OPEN_LIST;
    return p->block_depth++, '{';
}

static int close_brace(Parser *p) {
    if (p->list_depth)
        return p->list_depth--, CLOSE_LIST;
    p->block_depth -= p->block_depth > 0;
    return p->block_depth ? '}' : END_BODY;
}

static const char *without_blanks(Parser *p, const char *name) {
    return arena_printf(p->arena, "%.*s%s", (int)strcspn(name, " \t"), name, strchr(name, '.'));
}

static bool may_skip_statement(const Parser *p) {
    int before = p->previous_token;
    return p->function && p->function->is_skimmed && !p->has_name_like_register &&
           (before == ';' || before == '{' || before == '}' || before == ':');
}

static int word_token(const char *word) {
    return ptx_type(word) ? TYPE : ptx_space(word) != PTX_GENERIC ? SPACE : WORD;
}
%}

FOLLOW     [a-zA-Z0-9_$]
IDENTIFIER [a-zA-Z_]{FOLLOW}*|[$%]{FOLLOW}+
QUALIFIERS (::{FOLLOW}+)*
HEX        [0-9a-fA-F]
EXPONENT   [eE][-+]?[0-9]+

/* For skimming: operands that name nothing but registers. */
MODIFIERS  ("."{FOLLOW}+{QUALIFIERS})*
REGISTER   "%"[a-zA-Z]+[0-9]+
GUARD      ("@""!"?{REGISTER}[ \t]+)?
PLAIN      ({REGISTER}|[0-9][0-9a-zA-Z]*|[-+!|,\[\]{} \t\r\n])*

%%
    Loc comment_start = {0};
    BEGIN(may_skip_statement(yyextra) ? SKIM : INITIAL);

<SKIM>{GUARD}[a-z][a-z0-9]*{MODIFIERS}[ \t]{PLAIN}";"           |
<SKIM>{GUARD}"bra"{MODIFIERS}[ \t]+{IDENTIFIER}";"              |
<SKIM>("ld"|"st")".param"{MODIFIERS}[ \t]{PLAIN}"["{IDENTIFIER}{PLAIN}";" |
<SKIM>".loc"[ \t][^;{}"/\n]*\n  ;

[ \t\r\n\f\v\x1a]+              ;
"//"[^\r\n]*                    ;
"@@"(?i:dwarf).*                ;
"#"[ \t]*("line"|[0-9]).*       ;
"#"[ \t]*[a-z]+.*               parse_error(yyextra, *yylloc, "preprocessor directives must be expanded first, with cpp");
"/*"                            { comment_start = *yylloc; BEGIN(COMMENT); }
<COMMENT>"*/"                   BEGIN(INITIAL);
<COMMENT>[^*]+|"*"              ;
<COMMENT><<EOF>>                { parse_error(yyextra, comment_start, "unterminated comment"); BEGIN(INITIAL); }

".address_size"                 return ADDRESS_SIZE;
".alias"                        return ALIAS;
".align"                        return ALIGN;
".attribute"                    return ATTRIBUTE;
".branchtargets"                return BRANCHTARGETS;
".callprototype"                return CALLPROTOTYPE;
".calltargets"                  return CALLTARGETS;
".entry"                        return ENTRY;
".file"                         return FILE_DIRECTIVE;
".func"                         return FUNC;
".loc"                          return LOC;
".pragma"                       return PRAGMA;
".section"                      return SECTION;
".target"                       return TARGET;
".version"                      return VERSION;
".common"                       return LINKED(PTX_COMMON);
".extern"                       return LINKED(PTX_EXTERN);
".visible"                      return LINKED(PTX_VISIBLE);
".weak"                         return LINKED(PTX_WEAK);

0[fF]{HEX}{8}|0[dD]{HEX}{16}                                    |
([0-9]+"."[0-9]*|"."[0-9]+){EXPONENT}?|[0-9]+{EXPONENT}         return TEXT(FLOAT, 0, 0);
"WARP_SZ"                       { yylval->operand = integer_literal(yyextra, *yylloc, "32"); return INTEGER; }
"%"{FOLLOW}+[ \t]+"."[xyzw]/[^a-zA-Z0-9_$]                      { yylval->text = without_blanks(yyextra, yytext); return NAME; }
[0-9]{FOLLOW}*                  { yylval->operand = integer_literal(yyextra, *yylloc, yytext); return INTEGER; }
"."{FOLLOW}+{QUALIFIERS}        return TEXT(word_token(yytext + 1), 1, 0);
{IDENTIFIER}("."{FOLLOW}+{QUALIFIERS})*                         return TEXT(NAME, 0, 0);
    /* For ptxas a string ends at the next quote, on whatever line. LLVM also writes quotes with a backslash. */
\"[^"]*\"                       |
\"([^"\\\n]|\\[^"\n]|\\\"[^" \t\r\n])*\"                        return TEXT(STRING, 1, 1);
\"[^"\n]*                       { parse_error(yyextra, *yylloc, "unterminated string"); return PTX_YYerror; }

"<<"                            return SHIFT_LEFT;
">>"                            return SHIFT_RIGHT;
"<="                            return LESS_EQUAL;
">="                            return GREATER_EQUAL;
"=="                            return EQUAL;
"!="                            return NOT_EQUAL;
"&&"                            return AND;
"||"                            return OR;
"{"                             return open_brace(yyextra);
"}"                             return close_brace(yyextra);
";"                             { yyextra->list_depth = 0; return yyextra->block_depth ? ';' : END_ITEM; }
[-+*/%&|^~!<>=?:,@()\[\]]       return yytext[0];
[!-~]                           { parse_error(yyextra, *yylloc, "stray '%c'", yytext[0]); return PTX_YYerror; }
[^ -~\t\r\n]+                   {
                                    parse_error(yyextra, *yylloc, "stray byte 0x%02x", (unsigned char)yytext[0]);
                                    return PTX_YYerror;
                                }
<<EOF>>                         { *yylloc = yyextra->next; return PTX_YYEOF; }
%%

int ptx_yylex(YYSTYPE *value, Loc *loc, void *scanner) {
    Parser *p = yyget_extra(scanner);
    p->previous_token = diag_is_full(p->diag) ? PTX_YYEOF : scan(value, loc, scanner);
    return p->previous_token;
}

void parse_text(Parser *p, Bytes text) {
    /* Flex writes to its input, which must end with two NULs. */
    Arena scratch = {0};
    char *copy = arena_alloc(&scratch, text.size + 2, 1);
    yyscan_t scanner;
    if (yylex_init_extra(p, &scanner) == 0) {
        yy_scan_buffer(memcpy(copy, text.data, text.size), text.size + 2, scanner);
        ptx_yyparse(scanner, p);
        yylex_destroy(scanner);
    } else {
        parse_error(p, NO_LOC, "out of memory");
    }
    arena_free(&scratch);
}

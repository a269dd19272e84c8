/* The PTX grammar. Operands and initializers share one expression syntax; the actions sort out what is allowed. */
%require "3.6"
%define api.pure full
%define api.prefix {ptx_yy}
%define api.location.type {Loc}
%define parse.error custom
%locations
%param {void *scanner}
%parse-param {Parser *p}
%expect 0

%code requires {
#include "frontend/parse.h"
}

%code provides {
int ptx_yylex(PTX_YYSTYPE *value, Loc *loc, void *scanner);
void parse_text(Parser *p, Bytes text);
}

%code {
/* Also bounds the recursion of everything that walks an operand or the scopes. */
#define YYMAXDEPTH 2000
#define YYLLOC_DEFAULT(loc, parts, count) ((loc) = YYRHSLOC(parts, (count) ? 1 : 0))
#define BINARY(loc, op, a, b) binary_expression(p, loc, op, a, b)

/* Syntax errors go through yyreport_syntax_error(), which leaves only a full stack. */
static void ptx_yyerror(const Loc *loc, void *scanner, Parser *p, const char *message) {
    (void)scanner, (void)message;
    parse_error(p, *loc, "nesting is too deep");
}

static PtxOperand *as(PtxOperandKind kind, Loc loc, PtxOperand *list) {
    list->kind = kind;
    list->loc = loc;
    return list;
}
}

%union {
    PtxPosition position;
    PtxSectionValue value;
    const char *text;
    PtxOperand *operand;
    PtxLinkage linkage;
}

%token PTX_YYEOF 0 "end of file"
%token ADDRESS_SIZE "'.address_size'" ALIAS "'.alias'" ALIGN "'.align'" ATTRIBUTE "'.attribute'"
%token BRANCHTARGETS "'.branchtargets'" CALLPROTOTYPE "'.callprototype'" CALLTARGETS "'.calltargets'"
%token ENTRY "'.entry'" FILE_DIRECTIVE "'.file'" FUNC "'.func'" LOC "'.loc'" PRAGMA "'.pragma'"
%token SECTION "'.section'" TARGET "'.target'" VERSION "'.version'"
%token OPEN_LIST "'{' of a list" CLOSE_LIST "'}' of a list" END_BODY "closing '}'" END_ITEM "closing ';'"
%token SHIFT_LEFT "'<<'" SHIFT_RIGHT "'>>'" LESS_EQUAL "'<='" GREATER_EQUAL "'>='"
%token EQUAL "'=='" NOT_EQUAL "'!='" AND "'&&'" OR "'||'"
%token <linkage> LINKAGE "linkage"
%token <operand> INTEGER "integer"
%token <text> FLOAT "number" STRING "string" NAME "name" WORD "directive" TYPE "type" SPACE "state space"

%type <linkage> linkage
%type <position> position
%type <value> section_value section_term
%type <text> mnemonic modifier
%type <operand> expression primary name list optional_list members member integers names dimensions initializer guard

/* A pragma right after a signature belongs to it. */
%precedence SIGNATURE
%precedence PRAGMA
%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUAL NOT_EQUAL
%left '<' '>' LESS_EQUAL GREATER_EQUAL
%left SHIFT_LEFT SHIFT_RIGHT
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%%

module: version TARGET targets { finish_header(p, @2); } items;
version: VERSION FLOAT { set_version(p, @2, $2); };
targets: NAME { add_target(p, @1, $1); } | targets ',' NAME { add_target(p, @3, $3); };

items: %empty | items item;
item:
    ADDRESS_SIZE INTEGER { set_address_size(p, $2); }
  | TARGET targets
  | variables END_ITEM
  | function { end_open_declaration(p, yylloc, yychar == END_ITEM); }
  | function '{' { begin_body(p); } statements body_end { end_body(p); }
  | ALIAS name ',' name END_ITEM { add_alias(p, $2, $4); }
  | pragma END_ITEM
  | file
  | location
  | SECTION WORD '{' { begin_section(p, $2); } section END_BODY { end_section(p); }
  | END_ITEM
  | error END_ITEM { abandon_function(p); yyerrok; }
  | error END_BODY { abandon_function(p); yyerrok; };
body_end: END_BODY | error END_BODY { yyerrok; };

pragma: PRAGMA STRING { add_pragma(p, $2); } | pragma ',' STRING { add_pragma(p, $3); };

/* Debugging information */

file:
    FILE_DIRECTIVE INTEGER STRING file_stamp { add_file(p, $2, NULL, $3); }
  | FILE_DIRECTIVE INTEGER STRING STRING file_stamp { add_file(p, $2, $3, $4); };
file_stamp: %empty | ',' INTEGER | ',' INTEGER ',' INTEGER;

location:
    LOC position { set_position(p, $2); }
  | LOC position ',' NAME section_value ',' NAME position
    { expect_word(p, @4, $4, "function_name"); expect_word(p, @7, $7, "inlined_at"); set_inlined_position(p, $2, $5, $8); };
position: INTEGER INTEGER INTEGER { $$ = read_position(p, $1, $2, $3); };

section:
    %empty
  | section NAME ':' { add_section_label(p, $2); }
  | section TYPE { p->value_bytes = ptx_type($2)->bits / 8; } section_values;
section_values: section_value { add_section_value(p, $1); } | section_values ',' section_value { add_section_value(p, $3); };
section_value:
    section_term
  | '-' INTEGER { $$ = (PtxSectionValue){.number = -$2->value}; }
  | section_value '+' section_term { $$ = (PtxSectionValue){$3.symbol ?: $1.symbol, $1.number + $3.number}; }
  | section_value '-' section_term { $$ = (PtxSectionValue){$1.symbol, $1.number - $3.number}; };
section_term:
    INTEGER { $$ = (PtxSectionValue){.number = $1->value}; }
  | NAME { $$ = (PtxSectionValue){.symbol = $1}; }
  | WORD { $$ = (PtxSectionValue){.symbol = arena_printf(p->arena, ".%s", $1)}; };

/* Variables */

linkage: %empty { $$ = PTX_INTERNAL; } | LINKAGE;
variables:
    linkage SPACE { begin_specifiers(p, $1, @2, $2); } bank specifiers optional_declarators
  | linkage ALIGN INTEGER SPACE { begin_specifiers(p, $1, @4, $4); set_alignment(p, $3); } specifiers optional_declarators
  | linkage TYPE; /* ptxas lets a declaration go without names, and then without a space. */
bank: %empty | '[' INTEGER ']';
specifiers: specifier | specifiers specifier;
specifier: modifier { add_specifier(p, @1, $1); } | ALIGN INTEGER { set_alignment(p, $2); } | attributes;
attributes: ATTRIBUTE '(' attribute_list ')';
attribute_list: attribute | attribute_list ',' attribute;
attribute: WORD { add_attributes(p, @1, $1, false); } | WORD '(' list ')' { add_attributes(p, @1, $1, true); };

optional_declarators: %empty | declarators;
declarators: declarator | declarators ',' declarator;
declarator:
    NAME dimensions initializer { declare_variable(p, @1, $1, $2, $3); }
  | NAME '<' INTEGER '>' { declare_variables(p, @1, $1, $3); };
dimensions:
    %empty { $$ = NULL; }
  | dimensions '[' ']' { $$ = append_item(p, $1, new_operand(p, PTX_OPERAND_ABSENT, @2)); }
  | dimensions '[' expression ']' { $$ = append_item(p, $1, $3); };
initializer: %empty { $$ = NULL; } | '=' expression { $$ = $2; };

/* Functions */

function:
    linkage ENTRY { begin_signature(p, true); } NAME { name_function(p, $1, @4, $4); } parameters tuning %prec SIGNATURE
  | linkage FUNC { begin_signature(p, false); } function_attributes parameters NAME
    { name_function(p, $1, @6, $6); } parameters tuning %prec SIGNATURE;
function_attributes: %empty | attributes;
parameters: %empty | '(' ')' | '(' parameter_list ')';
parameter_list: parameter | parameter_list ',' parameter;
parameter:
    SPACE { begin_specifiers(p, PTX_INTERNAL, @1, $1); } specifiers NAME dimensions
    { declare_variable(p, @4, $4, $5, NULL); };
tuning:
    %empty
  | tuning WORD { add_function_directive(p, @2, $2, NULL); }
  | tuning WORD integers { add_function_directive(p, @2, $2, $3); }
  | tuning pragma END_ITEM;
integers: INTEGER { $$ = append_item(p, NULL, $1); } | integers ',' INTEGER { $$ = append_item(p, $1, $3); };

statements: %empty | statements statement;
statement:
    guard mnemonic optional_list ';' { add_instruction(p, $1, @2, $2, $3); }
  | mnemonic optional_list ';' { add_instruction(p, NULL, @1, $1, $2); }
  | variables ';'
  | function ';' { end_declaration(p); }
  | NAME ':' { add_label(p, @1, $1); }
  | NAME ':' BRANCHTARGETS names ';' { add_branch_targets(p, @1, $1, $4); }
  | NAME ':' CALLTARGETS names ';' { add_call_targets(p, @1, $1, $4); }
  | NAME ':' CALLPROTOTYPE { begin_signature(p, false); } parameters NAME { p->params = &p->signature->params; }
    parameters tuning ';' { expect_word(p, @6, $6, "_"); add_prototype(p, @1, $1); }
  | '{' { open_scope(p); } statements block_end { close_scope(p); }
  | pragma ';'
  | TARGET targets
  | location
  | file
  | ';'
  | error ';' { abandon_signature(p); yyerrok; };
block_end: '}' | error '}' { abandon_signature(p); yyerrok; };

guard: '@' name { $$ = $2; } | '@' '!' name { $$ = unary_expression(p, @2, '!', $3); };
mnemonic: NAME | mnemonic modifier { $$ = arena_printf(p->arena, "%.200s.%s", $1, $2); };
modifier: WORD | TYPE | SPACE;

names:
    name { $$ = append_item(p, NULL, $1); }
  | NAME '<' INTEGER '>' { $$ = append_numbered_names(p, NULL, @1, $1, $3); }
  | names ',' name { $$ = append_item(p, $1, $3); }
  | names ',' NAME '<' INTEGER '>' { $$ = append_numbered_names(p, $1, @3, $3, $5); };

/* Expressions */

optional_list: %empty { $$ = new_operand(p, PTX_OPERAND_LIST, @$); } | list;
list: expression { $$ = append_item(p, NULL, $1); } | list ',' expression { $$ = append_item(p, $1, $3); };
members: member { $$ = append_item(p, NULL, $1); } | members ',' member { $$ = append_item(p, $1, $3); };
member: expression | name '=' expression { $$ = append_item(p, $1, $3); };

name: NAME { $$ = name_expression(p, @1, $1); };
primary:
    INTEGER
  | FLOAT { $$ = float_literal(p, @1, $1); }
  | name
  | name '[' expression ']' { $$ = append_item(p, $1, without_parentheses($3)); }
  | name '(' expression ')' { $$ = apply_expression(p, $1, $3); }
  | INTEGER '(' expression ')' { $$ = apply_expression(p, $1, $3); }
  | '(' optional_list ')' { $$ = as(PTX_OPERAND_LIST, @1, $2); }
  | '[' list ']' { $$ = as(PTX_OPERAND_ADDRESS, @1, $2); }
  | '[' list ']' WORD { $$ = as(PTX_OPERAND_ADDRESS, @1, $2); expect_word(p, @4, $4, "unified"); }
  | OPEN_LIST members CLOSE_LIST { $$ = as(PTX_OPERAND_VECTOR, @1, $2); }
  | OPEN_LIST CLOSE_LIST { $$ = new_operand(p, PTX_OPERAND_VECTOR, @1); };

expression:
    primary
  | '+' expression %prec UNARY { $$ = unary_expression(p, @1, '+', $2); }
  | '-' expression %prec UNARY { $$ = unary_expression(p, @1, '-', $2); }
  | '!' expression %prec UNARY { $$ = unary_expression(p, @1, '!', $2); }
  | '~' expression %prec UNARY { $$ = unary_expression(p, @1, '~', $2); }
  | '(' TYPE ')' expression %prec UNARY { $$ = cast_expression(p, @2, $2, $4); }
  | expression '*' expression { $$ = BINARY(@2, '*', $1, $3); }
  | expression '/' expression { $$ = BINARY(@2, '/', $1, $3); }
  | expression '%' expression { $$ = BINARY(@2, '%', $1, $3); }
  | expression '+' expression { $$ = BINARY(@2, '+', $1, $3); }
  | expression '-' expression { $$ = BINARY(@2, '-', $1, $3); }
  | expression '<' expression { $$ = BINARY(@2, '<', $1, $3); }
  | expression '>' expression { $$ = BINARY(@2, '>', $1, $3); }
  | expression '&' expression { $$ = BINARY(@2, '&', $1, $3); }
  | expression '^' expression { $$ = BINARY(@2, '^', $1, $3); }
  | expression '|' expression { $$ = BINARY(@2, '|', $1, $3); }
  | expression SHIFT_LEFT expression { $$ = BINARY(@2, SHIFT_LEFT, $1, $3); }
  | expression SHIFT_RIGHT expression { $$ = BINARY(@2, SHIFT_RIGHT, $1, $3); }
  | expression LESS_EQUAL expression { $$ = BINARY(@2, LESS_EQUAL, $1, $3); }
  | expression GREATER_EQUAL expression { $$ = BINARY(@2, GREATER_EQUAL, $1, $3); }
  | expression EQUAL expression { $$ = BINARY(@2, EQUAL, $1, $3); }
  | expression NOT_EQUAL expression { $$ = BINARY(@2, NOT_EQUAL, $1, $3); }
  | expression AND expression { $$ = BINARY(@2, AND, $1, $3); }
  | expression OR expression { $$ = BINARY(@2, OR, $1, $3); }
  | expression '?' expression ':' expression { $$ = conditional_expression(p, $1, $3, $5); };

%%

static const char *token_name(yysymbol_kind_t token) {
    switch (token) {
    case YYSYMBOL_OPEN_LIST: return "'{'";
    case YYSYMBOL_CLOSE_LIST:
    case YYSYMBOL_END_BODY: return "'}'";
    case YYSYMBOL_END_ITEM: return "';'";
    default: return yysymbol_name(token);
    }
}

static int yyreport_syntax_error(const yypcontext_t *context, void *scanner, Parser *p) {
    (void)scanner;
    yysymbol_kind_t expected[3];
    int count = yypcontext_expected_tokens(context, expected, COUNT_OF(expected));
    const char *found = token_name(yypcontext_token(context)), *wanted = "";
    for (int i = 0; i < count; i++)
        wanted = arena_printf(p->arena, "%s%s%s", wanted, i ? " or " : "; expected ", token_name(expected[i]));
    parse_error(p, *yypcontext_location(context), "unexpected %s%s", found, wanted);
    return 0;
}

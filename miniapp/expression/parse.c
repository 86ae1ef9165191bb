// From text to expressions, by precedence climbing.
#include <ctype.h>
#include <math.h>

#include "miniapp/expression/graph.h"

enum { EITHER, BOTH, COMPARISON, SUM, PRODUCT, SIGN, POWER };  // from loose to tight

typedef struct {
  const char *symbol;
  int precedence, code;
  const char *definition;  // in place of a code
} Infix;

// Longer symbols come before their prefixes.
static const Infix infixes[] = {
    {"||", EITHER, 0, "if(x,1,y!=0)"},  {"&&", BOTH, 0, "if(x,y!=0,0)"},   {"<=", COMPARISON, OP_AT_MOST, NULL},
    {">=", COMPARISON, 0, "y<=x"},      {"<", COMPARISON, OP_LESS, NULL},  {">", COMPARISON, 0, "y<x"},
    {"==", COMPARISON, OP_EQUAL, NULL}, {"!=", COMPARISON, 0, "1-(x==y)"}, {"+", SUM, OP_ADD, NULL},
    {"-", SUM, OP_SUBTRACT, NULL},      {"*", PRODUCT, OP_MULTIPLY, NULL}, {"/", PRODUCT, OP_DIVIDE, NULL},
    {"^", POWER, OP_POWER, NULL},
};

// The first fault ends the text, so that every rule then returns at once.
typedef struct {
  Graph graph;
  const Expression *xyz;
  const char *start, *next, *end;
  int nesting;
  const char *fault_at;
  char fault[128];
} ExpressionParser;

static Expression ParseAbove(ExpressionParser *parser, int precedence);

PETSC_ATTRIBUTE_FORMAT(3, 4)
static Expression Fail(ExpressionParser *parser, const char *at, const char format[], ...) {
  if (!parser->fault_at) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(parser->fault, sizeof parser->fault, format, arguments);
    va_end(arguments);
    parser->fault_at = at;
  }
  parser->next = parser->end;
  return EXPRESSION_ZERO;
}

// Skips blanks and gives the next character, or 0 at the end.
static int Peek(ExpressionParser *parser) {
  while (parser->next < parser->end && isspace((unsigned char)*parser->next)) parser->next++;
  return parser->next < parser->end ? (unsigned char)*parser->next : 0;
}

static bool Accept(ExpressionParser *parser, char symbol) {
  if (Peek(parser) != symbol) return false;
  parser->next++;
  return true;
}

// With a hint for the habits of other languages, and for text pasted from a document.
static Expression FailUnexpected(ExpressionParser *parser, const char expected[]) {
  const int found = Peek(parser);
  const bool second_star = found == '*' && parser->next > parser->start && parser->next[-1] == '*';
  const char *hint = found > 127 ? "; only ASCII characters are allowed" : second_star ? "; a power is a^b" : "";
  return Fail(parser, parser->next, "expected %s%s", expected, hint);
}

static void Expect(ExpressionParser *parser, char symbol) {
  if (!Accept(parser, symbol)) FailUnexpected(parser, (const char[]){'\'', symbol, '\'', 0});
}

// Reads `a, b, ...` and the closing bracket. Gives their number, but keeps only three.
static int ParseList(ExpressionParser *parser, char closing, Expression items[3]) {
  int count = 0;
  do {
    const Expression item = ParseAbove(parser, EITHER);
    if (count < 3) items[count] = item;
    count++;
  } while (Accept(parser, ','));
  Expect(parser, closing);
  return count;
}

static Expression ParseNumber(ExpressionParser *parser) {
  const char *start = parser->next;
  char *end;
  const double number = strtod(start, &end);
  if (end == start || end > start + strspn(start, "0123456789.eE+-")) return Fail(parser, start, "malformed number");
  if (!isfinite(number)) return Fail(parser, start, "the number is too large");
  parser->next = end;
  return ExpressionNumber(parser->graph, number);
}

static Expression Combine(Graph graph, int code, const char definition[], const Expression operands[3]) {
  if (definition) return GraphExpand(graph, definition, operands);
  return GraphApply(graph, code, operands[0], operands[1], operands[2]);
}

static Expression ParseCall(ExpressionParser *parser, const char *start, int code) {
  const Operation *function = &operations[code];
  Expression arguments[3] = {EXPRESSION_ZERO};
  Expect(parser, '(');
  if (ParseList(parser, ')', arguments) != function->arity) {
    return Fail(parser, start, "%s takes %d argument%s", function->name, function->arity,
                function->arity > 1 ? "s" : "");
  }
  return Combine(parser->graph, code, function->definition, arguments);
}

static Expression ParseName(ExpressionParser *parser) {
  const char *start = parser->next;
  while (parser->next < parser->end && (isalnum((unsigned char)*parser->next) || *parser->next == '_')) parser->next++;
  const int length = (int)(parser->next - start);
  if (length == 1 && *start >= 'x' && *start <= 'z') return parser->xyz[*start - 'x'];
  if (length == 2 && !strncmp(start, "pi", 2)) return ExpressionNumber(parser->graph, PETSC_PI);
  for (int code = 0; code < num_operations; code++) {
    const char *name = operations[code].name;
    if (name && !strncmp(start, name, length) && !name[length]) return ParseCall(parser, start, code);
  }
  return Fail(parser, start, "unknown name '%.*s'; use x, y, z, pi and functions such as sin", PetscMin(length, 32),
              start);
}

static Expression ParseOperand(ExpressionParser *parser) {
  const int first = Peek(parser);
  if (isdigit(first) || first == '.') return ParseNumber(parser);
  if (isalpha(first)) return ParseName(parser);
  if (Accept(parser, '+')) return ParseAbove(parser, SIGN);
  if (Accept(parser, '-')) return ExpressionSubtract(parser->graph, EXPRESSION_ZERO, ParseAbove(parser, SIGN));
  if (!Accept(parser, '(')) return FailUnexpected(parser, "a number, a name or '('");
  const Expression inner = ParseAbove(parser, EITHER);
  Expect(parser, ')');
  return inner;
}

static const Infix *PeekInfix(ExpressionParser *parser) {
  if (!Peek(parser)) return NULL;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(infixes); i++) {
    if (!strncmp(parser->next, infixes[i].symbol, strlen(infixes[i].symbol))) return &infixes[i];
  }
  return NULL;
}

// Reads operands that are joined by operators of this precedence or tighter.
static Expression ParseAbove(ExpressionParser *parser, int precedence) {
  if (parser->nesting > EXPRESSION_MAX_NESTING) {
    return Fail(parser, parser->next, "nested more than %d deep", EXPRESSION_MAX_NESTING);
  }
  parser->nesting++;
  Expression left = ParseOperand(parser);
  bool compared = false;
  for (const Infix *infix = PeekInfix(parser); infix && infix->precedence >= precedence; infix = PeekInfix(parser)) {
    if (compared && infix->precedence == COMPARISON) {
      return Fail(parser, parser->next, "comparisons do not chain; join them with &&");
    }
    compared = infix->precedence == COMPARISON;
    parser->next += strlen(infix->symbol);
    // Powers group from the right, and all else from the left.
    const Expression right = ParseAbove(parser, infix->precedence == POWER ? POWER : infix->precedence + 1);
    left = Combine(parser->graph, infix->code, infix->definition, (Expression[3]){left, right});
  }
  parser->nesting--;
  return left;
}

Expression GraphExpand(Graph graph, const char text[], const Expression xyz[3]) {
  ExpressionParser parser = {.graph = graph, .xyz = xyz, .start = text, .next = text, .end = text + strlen(text)};
  return ParseAbove(&parser, EITHER);
}

static void ParseValue(ExpressionParser *parser, int size, Expression values[]) {
  Expression items[3] = {EXPRESSION_ZERO};
  const bool vector = Peek(parser) == '[';
  const char *start = parser->next;
  int count = 1;
  if (Accept(parser, '[')) {
    count = ParseList(parser, ']', items);
  } else {
    items[0] = ParseAbove(parser, EITHER);
  }
  if (Peek(parser)) FailUnexpected(parser, "an operator or the end");
  if (size == 1 && vector) Fail(parser, start, "expected a scalar, not a vector");
  if (count != size && (vector || items[0] != EXPRESSION_ZERO)) {
    Fail(parser, start, "expected a vector of %d entries, as in %s", size, size == 2 ? "[a,b]" : "[a,b,c]");
  }
  for (int i = 0; i < size; i++) values[i] = items[i];
}

static bool ContinuesCharacter(char byte) {
  return (byte & 0xC0) == 0x80;
}

// Shows the text round the fault on one line, with a caret under it. Columns count the characters of UTF-8.
static PetscErrorCode Refuse(const ExpressionParser *parser, const char label[]) {
  enum { REACH = 50 };  // bytes shown on each side
  const char *from = parser->fault_at - PetscMin(parser->fault_at - parser->start, REACH);
  char shown[2 * REACH + 1];
  int column = 1, indent = 0;

  PetscFunctionBeginUser;
  while (from < parser->fault_at && ContinuesCharacter(*from)) from++;
  size_t length = strnlen(from, parser->fault_at - from + REACH);
  while (length && ContinuesCharacter(from[length])) length--;
  for (size_t i = 0; i < length; i++) shown[i] = iscntrl((unsigned char)from[i]) ? ' ' : from[i];
  shown[length] = 0;
  for (const char *at = parser->start; at < parser->fault_at; at++) {
    column += !ContinuesCharacter(*at);
    indent += !ContinuesCharacter(*at) && at >= from;
  }
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER_INPUT, "%s, column %d: %s\n  %s\n  %*s^", label, column, parser->fault, shown,
          indent, "");
}

PetscErrorCode ExpressionParse(Graph graph, Excerpt excerpt, const Expression xyz[3], int size, Expression values[]) {
  const char *text = excerpt.text;
  ExpressionParser parser = {
      .graph = graph, .xyz = xyz, .start = text, .next = text + excerpt.first, .end = text + excerpt.last};

  PetscFunctionBeginUser;
  PetscCheck(excerpt.last - excerpt.first <= EXPRESSION_MAX_LENGTH, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "%s: an expression may have at most %d characters; shorten it", excerpt.label, EXPRESSION_MAX_LENGTH);
  ParseValue(&parser, size, values);
  if (parser.fault_at) PetscCall(Refuse(&parser, excerpt.label));
  PetscFunctionReturn(PETSC_SUCCESS);
}

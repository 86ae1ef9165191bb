// The sections that hold the elements, and the nodes that are periodic copies.
#include "mesh/sources/gmsh/parser.h"

static PetscInt64 GetTag(GmshParser *parser) {
  return ParserGetTag(parser, &parser->stream);
}

// Leaves `type` alone if it is the one already.
static PetscErrorCode ParseType(GmshParser *parser, GmshType *type) {
  const int number = StreamGetInt(&parser->stream);

  PetscFunctionBeginHot;
  PetscCall(ParserCheckIntact(parser, number > 0));
  if (number != type->number) PetscCall(GmshTypeFind(number, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void SkipElementNodes(GmshParser *parser, GmshType type) {
  for (int n = 0; n < type.nodes; n++) GetTag(parser);
}

static bool ReadElementNodes(const GmshParser *parser, GmshStream *stream, int count, int32_t nodes[]) {
  bool known = true;

  for (int n = 0; n < count; n++) known &= (nodes[n] = ParserFindNode(parser, ParserGetTag(parser, stream))) >= 0;
  return known && !stream->failed;
}

// Counts in the elements whose nodes have been read.
static PetscErrorCode AcceptElements(GmshElements *elements, PetscCount count, const int labels[]) {
  PetscFunctionBeginHot;
  for (; labels && *labels >= 0; labels++) {
    PetscCall(GrowArray(elements->num_tags + count, sizeof(GmshTag), &elements->tag_capacity, &elements->tags));
    GmshTag *tags = elements->tags + elements->num_tags;
    if (count == 1)  // as in a file whose groups alternate, where a parallel loop would double the time
      *tags = (GmshTag){(int32_t)elements->count, *labels};
    else
      PARALLEL_FOR(i, count) tags[i] = (GmshTag){(int32_t)(elements->count + i), *labels};
    elements->num_tags += count;
  }
  elements->count += count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseElementNodes(GmshParser *parser, GmshType type, const int labels[]) {
  GmshElements *elements = &parser->mesh->elements[type.shape];

  PetscFunctionBeginHot;
  PetscCheck(elements->count == 0 || elements->type.number == type.number, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh has %s elements of several orders; give them all the same",
             CurlewShapeGetCell(type.shape)->name);
  PetscCheck(elements->count < MAX_RANK_CELLS, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The mesh has more than %d elements, which one rank cannot read; use a coarser one", MAX_RANK_CELLS);
  elements->type = type;
  PetscCall(GrowArray(elements->count, sizeof(int32_t) * type.nodes, &elements->capacity, &elements->nodes));
  int32_t *nodes = elements->nodes + elements->count * type.nodes;
  PetscCall(ParserCheckIntact(parser, ReadElementNodes(parser, &parser->stream, type.nodes, nodes)));
  PetscCall(AcceptElements(elements, 1, labels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum { MAX_HEAD = 16 };

// The numbers before an element's nodes.
typedef struct {
  int size, own;  // the second is the place of the element's own number
  PetscInt64 values[MAX_HEAD];
} ElementHead;

static bool ReadSameHead(const GmshParser *parser, GmshStream *stream, const ElementHead *head) {
  bool same = true;

  for (int i = 0; i < head->size; i++) same &= ParserGetTag(parser, stream) == head->values[i] || i == head->own;
  return same;
}

// Returns how many of the next elements have this head and sound nodes, and moves past those.
static PetscCount ReadAlike(GmshParser *parser, const ElementHead *head, PetscCount most, GmshElements *elements) {
  const int size = elements->type.nodes;
  const RecordSize record = ParserSizeTags(parser, head->size + size);
  PetscCount alike = most;

  PARALLEL_TASKS(batch, CountBatches(most), reduction(min : alike)) {
    const PetscCount end = PetscMin((batch + 1) * BATCH_RECORDS, most);
    PetscCount i = batch * BATCH_RECORDS;
    GmshStream stream = StreamSkip(parser->stream, i, record);

    while (i < end && ReadSameHead(parser, &stream, head) &&
           ReadElementNodes(parser, &stream, size, elements->nodes + (elements->count + i) * size))
      i++;
    if (i < end) alike = PetscMin(alike, i);
  }
  parser->stream = StreamSkip(parser->stream, alike, record);
  return alike;
}

// The threads read on while the elements are like the last, further ahead each time. Anything else, good or bad, is
// left for the caller. Lowers `left` by the number that were read.
static PetscErrorCode ParseAlike(GmshParser *parser, GmshType type, const ElementHead *head, const int labels[],
                                 PetscInt64 *left) {
  GmshElements *elements = &parser->mesh->elements[type.shape];
  GmshStream next = parser->stream;

  PetscFunctionBeginHot;
  if (!ReadSameHead(parser, &next, head)) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscCount ahead = BATCH_RECORDS;; ahead *= 8) {
    const PetscCount most = PetscMin(PetscMin(ahead, *left), MAX_RANK_CELLS - elements->count);

    PetscCall(GrowArray(elements->count + most, sizeof(int32_t) * type.nodes, &elements->capacity, &elements->nodes));
    const PetscCount alike = ReadAlike(parser, head, most, elements);
    PetscCall(AcceptElements(elements, alike, labels));
    *left -= alike;
    if (alike < ahead) PetscFunctionReturn(PETSC_SUCCESS);
  }
}

static PetscErrorCode ParseElementBlock(GmshParser *parser, GmshType *type) {
  ModelEntity *entity;
  int dim, tag;

  PetscFunctionBeginUser;
  PetscCall(ParseEntityReference(parser, &dim, &tag, &entity));
  PetscCall(ParseType(parser, type));
  PetscCall(ParserCheckIntact(parser, dim == CurlewShapeGetCell(type->shape)->dim));
  const int *labels = entity ? parser->labels + entity->labels : NULL;
  PetscInt64 count = StreamGetCount(&parser->stream);
  if (count > 0 && entity) entity->has_elements = true;
  if (count > 0 && !entity) {
    parser->has_unlisted[dim] = true;
    parser->unlisted[dim] = tag;
  }
  while (count-- > 0 && !parser->stream.failed) {
    GetTag(parser);
    if (entity && entity->ignored) {
      SkipElementNodes(parser, *type);
    } else {
      PetscCall(ParseElementNodes(parser, *type, labels));
      PetscCall(ParseAlike(parser, *type, &(ElementHead){.size = 1}, labels, &count));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An element's tags in version 2: its group, its entity, a count of partitions, its own, and those that see it as a
// ghost. Returns the group.
static int GetOldTags(GmshStream *stream, PetscInt64 count, PartitionRange *range) {
  enum { GROUP, ENTITY, PARTITIONS, OWNER, FIRST_GHOST, KNOWN_TAGS };
  int tags[KNOWN_TAGS] = {0};

  for (PetscInt64 t = 0; t < count; t++) {
    const int tag = StreamGetInt(stream);
    if (t < KNOWN_TAGS) tags[t] = tag;
  }
  if (tags[PARTITIONS] > 0 && tags[OWNER] > 0) {
    range->lowest = range->lowest ? PetscMin(range->lowest, tags[OWNER]) : tags[OWNER];
    range->highest = PetscMax(range->highest, tags[OWNER]);
    range->ghosted |= tags[FIRST_GHOST] < 0;
  }
  return tags[GROUP];
}

// After an element that started at `stream`. Each one in text has its own type and count of tags. In a binary file so
// has a run of one, with its length, and else the `run` that is left has none.
static PetscErrorCode ParseOldAlike(GmshParser *parser, GmshStream stream, GmshType type, PetscInt64 tags,
                                    const int labels[], PetscInt64 *run, PetscInt64 *count) {
  const int before_tags = *run > 0 ? 1 : 3 + parser->binary;
  PetscInt64 left = *run > 0 ? PetscMin(*run, *count) : *count;
  const PetscInt64 most = left;

  PetscFunctionBeginHot;
  if (before_tags + tags > MAX_HEAD) PetscFunctionReturn(PETSC_SUCCESS);
  ElementHead head = {.size = before_tags + (int)tags, .own = parser->binary ? before_tags - 1 : 0};
  for (int i = 0; i < head.size; i++) head.values[i] = StreamGetInt(&stream);
  PetscCall(ParseAlike(parser, type, &head, labels, &left));
  *count -= most - left;
  if (*run > 0) *run -= most - left;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Binary files give the type once for a run of elements.
static PetscErrorCode ParseOldElements(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  PetscInt64 run = 0, tags = 0;
  GmshType type = {0};

  PetscFunctionBeginUser;
  for (PetscInt64 count = StreamGetCountLine(stream); count-- > 0;) {
    const GmshStream start = *stream;
    const bool starts_run = run <= 0;
    int labels[2] = {NO_LABEL, NO_LABEL};

    if (!parser->binary) StreamGetInt(stream);
    if (starts_run) {
      PetscCall(ParseType(parser, &type));
      run = parser->binary ? StreamGetCount(stream) : 1;
      tags = StreamGetCount(stream);
    }
    if (parser->binary) StreamGetInt(stream);
    const int dim = CurlewShapeGetCell(type.shape)->dim;
    PetscCall(ParserGetLabel(parser, dim, GetOldTags(stream, tags, &parser->ranges[dim]), labels));
    run--;
    if (labels[0] == CUT) {
      SkipElementNodes(parser, type);
    } else {
      PetscCall(ParseElementNodes(parser, type, labels));
      if (starts_run == (run <= 0)) PetscCall(ParseOldAlike(parser, start, type, tags, labels, &run, &count));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParseElements(GmshParser *parser) {
  GmshType type = {0};

  PetscFunctionBeginUser;
  parser->has_elements = true;
  if (parser->version == VERSION_2) PetscFunctionReturn(ParseOldElements(parser));
  for (PetscInt64 blocks = ParserGetBlockCount(parser); blocks > 0; blocks--)
    PetscCall(ParseElementBlock(parser, &type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Before version 4.1 a link's map is optional, and announced by a word or by a count of -1.
static PetscInt64 GetMapSize(GmshParser *parser) {
  GmshStream *stream = &parser->stream, ahead = *stream;

  if (parser->version == VERSION_4_1) return StreamGetCount(stream);
  if (stream->binary ? StreamGetSize(&ahead) != -1 : !StreamAccept(&ahead, "Affine")) return 0;
  *stream = ahead;
  return 16;
}

// Gmsh lists the links of the whole model, even between nodes that it does not save.
static PetscErrorCode ParseLink(GmshParser *parser) {
  GmshStream *stream = &parser->stream;
  const int dim = StreamGetInt(stream), copy = StreamGetInt(stream), source = StreamGetInt(stream);
  const PetscInt64 entries = GetMapSize(parser);
  GmshLink link = {.copy = EntityId(dim, copy), .source = EntityId(dim, source)};

  PetscFunctionBeginUser;
  PetscCall(ParserCheckIntact(parser, entries == 0 || entries == 16));
  for (int i = 0; i < entries; i++) link.map[i / 4][i % 4] = StreamGetDouble(stream);
  PetscInt64 pairs = StreamGetCount(stream);
  // Version 2 omits the links of a side's rim, unless that is saved too.
  PetscCheck(
      pairs > 0 || stream->failed || parser->version != VERSION_2 || parser->lowest_link < dim, PETSC_COMM_SELF,
      PETSC_ERR_USER_INPUT,
      "The file lists a periodic side without its nodes; save it in format 4.1, or set the option mesh_periodic to 0");
  parser->lowest_link = PetscMin(parser->lowest_link, dim);
  for (; pairs > 0 && !stream->failed; pairs--) {
    int32_t nodes[2];

    for (int i = 0; i < 2; i++) nodes[i] = ParserFindNode(parser, GetTag(parser));
    if (nodes[0] >= 0 && nodes[1] >= 0) GmshMeshJoin(parser->mesh, &link, nodes[0], nodes[1]);
  }
  if (link.pairs == 0 && entries > 0) PetscCall(GmshMeshJoinByMap(parser->mesh, &link));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ParsePeriodic(GmshParser *parser) {
  GmshStream *stream = &parser->stream;

  PetscFunctionBeginUser;
  stream->binary &= parser->version != VERSION_2;
  parser->lowest_link = 3;
  for (PetscInt64 links = GetTag(parser); links > 0; links--) PetscCall(ParseLink(parser));
  PetscFunctionReturn(PETSC_SUCCESS);
}

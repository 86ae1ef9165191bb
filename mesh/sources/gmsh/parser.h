// What the readers of a Gmsh file's sections share.
#pragma once

#include "mesh/sources/gmsh/gmsh.h"
#include "mesh/sources/gmsh/idmap.h"
#include "mesh/sources/gmsh/stream.h"

enum { LINE_SIZE = 512 };

typedef enum { VERSION_2, VERSION_4_0, VERSION_4_1 } Version;

// A point, curve, surface or volume of the model, or the part of one that a partition has. Version 4 lists them.
typedef struct {
  int dim;
  PetscInt64 whole;   // the id of the model's entity that this is, or lies in
  PetscCount labels;  // where its run starts
  int partition;      // or 0
  bool grouped;       // Gmsh saves its elements even without "save all"
  bool ignored;       // a partition's ghost cells, or the cut between partitions
  bool has_elements;
} ModelEntity;

// The partitions of the elements of one dimension in version 2.
typedef struct {
  int lowest, highest;
  bool ghosted;
} PartitionRange;

typedef struct {
  PetscInt64 tag;
  double x[3];
} ListedNode;

typedef struct {
  GmshStream stream;
  WordIndex words;
  Version version;
  bool binary, has_elements;
  bool lists_embedded;  // version 4.2, which is otherwise read as 4.1
  bool periodic;        // periodic sides are to be joined
  char section[LINE_SIZE];
  GmshMesh *mesh;
  CellList *list;

  uint64_t first_tag, consecutive;  // so many nodes have the tags that follow the first, as Gmsh numbers them
  IdMap node_indices;               // of the others
  ListedNode *listed;               // room for one block
  PetscCount listed_capacity;
  PetscInt64 highest_node_tag;

  IdMap entity_indices;
  PetscCount num_entities, entity_capacity;
  ModelEntity *entities;
  PetscCount num_labels, label_capacity;
  int *labels;      // runs, each of which -1 ends
  IdMap aliases;    // from a group that Gmsh made for a partition to the user's, 0 or CUT
  int unlisted[4];  // by dimension: the tag of an entity that has elements but is not listed
  bool has_unlisted[4];

  PetscInt64 partitions;  // in version 4
  PartitionRange ranges[4];
  int lowest_link;  // the least dimension of the periodic links so far
} GmshParser;

static inline PetscInt64 EntityId(int dim, int tag) {
  return 4 * (PetscInt64)tag + dim;
}

// A thread reads so many nodes or elements at a time.
enum { BATCH_RECORDS = 256 };

static inline PetscCount CountBatches(PetscCount records) {
  return (records + BATCH_RECORDS - 1) / BATCH_RECORDS;
}

// Of a node or an element.
static inline PetscInt64 ParserGetTag(const GmshParser *parser, GmshStream *stream) {
  return parser->version == VERSION_4_1 ? StreamGetSize(stream) : StreamGetInt(stream);
}

static inline RecordSize ParserSizeTags(const GmshParser *parser, int tags) {
  return (RecordSize){tags,
                      tags * (parser->version == VERSION_4_1 ? (size_t)parser->stream.size_bytes : sizeof(int32_t))};
}

// Gives -1 if there is none.
static inline int32_t ParserFindNode(const GmshParser *parser, PetscInt64 tag) {
  const uint64_t index = tag - parser->first_tag;
  return index < parser->consecutive ? (int32_t)index : IdMapGet(&parser->node_indices, tag);
}

PetscErrorCode ParserCheckIntact(const GmshParser *parser, bool intact);
// The head of $Nodes or $Elements in version 4, and the start of each block's.
PetscInt64 ParserGetBlockCount(GmshParser *parser);
PetscErrorCode ParseEntityReference(GmshParser *parser, int *dim, int *tag, ModelEntity **entity);

PetscErrorCode ParseNames(GmshParser *parser);
PetscErrorCode ParseEntities(GmshParser *parser, bool partitioned);
PetscErrorCode ParsePartitionedEntities(GmshParser *parser);
PetscErrorCode ParseNodes(GmshParser *parser, bool parametric);
PetscErrorCode ParseElements(GmshParser *parser);
PetscErrorCode ParsePeriodic(GmshParser *parser);

// In place of a label: the element is in none of the user's groups, or it only lies between partitions.
enum { NO_LABEL = -1, CUT = -2 };

PetscErrorCode ParserGetLabel(GmshParser *parser, int dim, int group, int *label);
// NULL if the file does not list it.
ModelEntity *ParserFindEntity(const GmshParser *parser, PetscInt64 id);
// After the last section: completes the groups, and refuses a file that has lost some or is part of a mesh.
PetscErrorCode ParserFinishModel(GmshParser *parser);

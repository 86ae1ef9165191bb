// What the readers of a Gmsh file's sections share.
#pragma once

#include "mesh/cells/idmap.h"
#include "mesh/sources/gmsh/gmsh.h"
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
  GmshStream stream;
  Version version;
  bool binary, has_elements;
  bool lists_embedded;  // version 4.2, which is otherwise read as 4.1
  bool periodic;        // periodic sides are to be joined
  char section[LINE_SIZE];
  GmshMesh *mesh;
  CellList *list;
  PetscIdMap node_indices;
  PetscInt64 highest_node_tag;

  PetscIdMap entity_indices;
  PetscCount num_entities, entity_capacity;
  ModelEntity *entities;
  PetscCount num_labels, label_capacity;
  int *labels;         // runs, each of which -1 ends
  PetscIdMap aliases;  // from a group that Gmsh made for a partition to the user's, 0 or CUT
  int unlisted[4];     // by dimension: the tag of an entity that has elements but is not listed
  bool has_unlisted[4];

  PetscInt64 partitions;  // in version 4
  PartitionRange ranges[4];
  int lowest_link;  // the least dimension of the periodic links so far
} GmshParser;

static inline PetscInt64 EntityId(int dim, int tag) {
  return 4 * (PetscInt64)tag + dim;
}

PetscErrorCode ParserCheckIntact(const GmshParser *parser, bool intact);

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
PetscErrorCode ParserFindEntity(const GmshParser *parser, PetscInt64 id, ModelEntity **entity);
// After the last section: completes the groups, and refuses a file that has lost some or is part of a mesh.
PetscErrorCode ParserFinishModel(GmshParser *parser);

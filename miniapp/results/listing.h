// Groups with what holds on each: a JSON array, and a line of the summary for all the groups that are alike.
#pragma once

#include "miniapp/model/data.h"
#include "miniapp/model/groups.h"
#include "miniapp/program/findings.h"

// {"number": ..., "name": ...}, without a name that is not UTF-8, and with one more number if there is a key.
json_t *GroupDescribe(const Group *group, const char key[], double value);

typedef struct {
  const char *key, *heading;
  const char *preposition, *rest;  // as in "on", and "the boundary" for what is in no group
  json_t *entries, *lines;         // the second has the groups' labels under each phrase
  char phrase[1024];               // about the group to come
} Listing;

// Adds to the phrase about the next group. What does not fit is dropped.
void ListingSay(Listing *listing, const char format[], ...) PETSC_ATTRIBUTE_FORMAT(2, 3);
// Says a piece's value, and gives it as a number if it is one, or else as it was written.
json_t *ListingSayValue(Listing *listing, Graph graph, int size, const Piece *piece);

// Ends the phrase, and takes over the keys for its group. A NULL group stands for the rest.
PetscErrorCode ListingAdd(Listing *listing, const Group *group, json_t *keys);
// Writes the listing, and frees it.
PetscErrorCode ListingFinish(Listing *listing, Findings *findings);

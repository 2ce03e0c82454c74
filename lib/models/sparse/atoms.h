/* What learning does to the atoms: starting them, moving them, and replacing useless ones. */
#ifndef UN_MODELS_SPARSE_ATOMS_H
#define UN_MODELS_SPARSE_ATOMS_H

#include "models/sparse/sparse.h"

/* Moves a vector to the nearest atom that the model allows; false, leaving zeros, if there is no
 * one nearest. */
bool un_make_atom(const unnorm_model *model, double *atom);

/* Gives a model without atoms some rows of the data for them. */
unnorm_status un_start_atoms(unnorm_model *model, un_training *training);

/* The M-step: sweeps that move each atom in turn to its best place, given the codes. */
unnorm_status un_update_atoms(unnorm_model *model, const un_code_means *means, int n_sweeps);

/* The cost's gradient in the atoms, along their constraints. */
void un_atom_gradient(const unnorm_model *model, const un_code_means *means, double *gradient);

/* Flags the atoms that no row uses or that repeat an earlier one. */
unnorm_status un_find_redundant_atoms(const unnorm_model *model, const double *usage,
                                      bool *redundant);

/* Replaces flagged atoms by what the others leave unexplained of the worst-coded among some drawn
 * rows. One that no row would use is not replaced, and its flag is cleared. */
unnorm_status un_replace_atoms(unnorm_model *model, un_training *training, bool *redundant,
                               int64_t *n_replaced);

#endif

// Parameters: the numbers that a schedule is given when it runs, so that it serves every value of a
// graph's constants. Takes the values that were lifted out of a graph, and gives a table of words.
//
// The IR builder knows the values, and simplifies just as it would for constants. Arithmetic on
// parameters is done on the host, and gives a *derived* parameter. Where the code itself depends on
// a value, the builder records an *assumption*. Together these are the schedule's recipe. To divide
// by a complex z, for example, it derives z.im / z.re and assumes that |z.im| <= |z.re| is true.
// Other values can use the schedule if they meet its assumptions, and get the same kernels and bits
// as if they had been planned alone.
#ifndef LZ_CODEGEN_IR_PARAMETERS_H
#define LZ_CODEGEN_IR_PARAMETERS_H

#include "base/interner.h"
#include "codegen/ir/ir.h"

// A primitive on parameters and constants. It is a key, so it has no padding.
typedef struct lz_derivation {
    lz_primitive primitive;
    int parameters[3]; // by operand; LZ_NONE for a constant
    lz_word constants[3];
} lz_derivation;

typedef struct lz_assumption {
    int parameter;
    lz_word value;
} lz_assumption;

typedef struct lz_recipe {
    LZ_ARRAY(lz_derivation) derivations; // of the parameters after the given ones, in order
    LZ_ARRAY(lz_assumption) assumptions;
} lz_recipe;

// Starts with its two arenas set, and with the given values.
typedef struct lz_parameters {
    lz_arena *arena;
    LZ_ARRAY(lz_word) values; // by number
    lz_recipe recipe;         // as recorded while scheduling
    lz_interner derivation_keys;
} lz_parameters;

// Returns the number of the derived parameter, which equal derivations share.
int lz_derive_parameter(lz_parameters *parameters, lz_derivation derivation);

// Returns a parameter's value, and records that the schedule serves no other.
lz_word lz_assume_parameter(lz_parameters *parameters, int number);

// Turns a kernel's parameters into constants after the first `most`.
void lz_limit_parameters(lz_parameters *parameters, lz_instruction *instructions, int count,
                         int64_t most);

lz_recipe lz_copy_recipe(lz_arena *arena, lz_recipe recipe);

// Makes room for that many more values, so that following a recipe allocates nothing.
void lz_reserve_parameters(lz_parameters *parameters, int count);

// Appends the derived values to the given ones. If they break an assumption, it takes them away
// again and returns false.
bool lz_follow_recipe(lz_parameters *parameters, const lz_recipe *recipe);

#endif

/* The tables paste these letters into names, so a program's macros must not replace them.
 * clgemm_restore_letters.h brings those back. */
#pragma push_macro("S")
#undef S
#pragma push_macro("D")
#undef D
#pragma push_macro("C")
#undef C
#pragma push_macro("Z")
#undef Z
#pragma push_macro("H")
#undef H

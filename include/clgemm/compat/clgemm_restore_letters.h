/* Undoes clgemm_hide_letters.h. */
#pragma pop_macro("S")
#pragma pop_macro("D")
#pragma pop_macro("C")
#pragma pop_macro("Z")
#pragma pop_macro("H")

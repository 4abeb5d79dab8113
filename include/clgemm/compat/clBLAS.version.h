/* The release of clBLAS whose interface this is. */
#define clblasVersionMajor 2
#define clblasVersionMinor 12
#define clblasVersionPatch 0

#include "api/routine.hpp"

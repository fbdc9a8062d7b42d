"""Running a method: to a budget with `minimize`, or one call at a time with a `Stepper`."""

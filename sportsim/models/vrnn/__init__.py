"""The recurrent and graph models of Yeh et al. (2019)."""

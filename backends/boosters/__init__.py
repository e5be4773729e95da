"""XGBoost, LightGBM and CatBoost. Importing one's module imports its library."""

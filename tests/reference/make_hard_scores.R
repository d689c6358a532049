# The test scores of R's gbm on the tables of ../hard_tables.py: accuracy, or for two classes ROC.
# Usage: Rscript make_hard_scores.R FOLDER
suppressMessages({library(gbm); library(jsonlite)})
scores <- list()
for (path in list.files(commandArgs(trailingOnly = TRUE)[1], full.names = TRUE)) {
  data <- read.csv(path, stringsAsFactors = TRUE)
  sides <- split(data[-1], data$train)
  set.seed(1)
  model <- suppressWarnings(gbm(
    y ~ ., if (is.factor(data$y)) "multinomial" else "bernoulli", sides$True,
    n.trees = 100, interaction.depth = 3, shrinkage = 0.1
  ))
  p <- predict(model, sides$False, n.trees = 100)
  score <- if (is.factor(data$y)) {
    mean(colnames(p)[apply(p[, , 1], 1, which.max)] == sides$False$y)
  } else {
    as.numeric(pROC::auc(sides$False$y, p, levels = 0:1, direction = "<"))
  }
  name <- sub("-.*", "", basename(path))
  scores[[name]]$score <- c(scores[[name]]$score, score)
  scores[[name]]$first <- c(scores[[name]]$first, as.character(summary(model, plotit = FALSE)$var[1]))
}
write_json(scores, "hard_scores.json", digits = 4)

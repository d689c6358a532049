# Writes other_data.json: caret on problems that the book does not use. Run it from this folder.
suppressMessages({library(caret); library(jsonlite)})
options(warn = -1)
problems <- list(
  list("Hitters", "Salary", NULL), list("Hitters", "League", NULL), list("Hitters", "Years", NULL),
  list("Boston", "crim", NULL), list("Boston", "zn", NULL), list("Boston", "nox", NULL),
  list("Mroz", "inc", NULL), list("Mroz", "wc", NULL), list("Mroz", "k618", NULL),
  list("Penguins", "Island", c("Culmen Length (mm)", "Body Mass (g)", "Sex")),
  list("Penguins", "Body Mass (g)", c("Species", "Culmen Depth (mm)", "Sex"))
)
describe <- function(problem, seed) {
  data <- read.csv(file.path("..", "..", "data", paste0(problem[[1]], ".csv")),
                   stringsAsFactors = TRUE, check.names = FALSE)
  response <- problem[[2]]
  predictors <- if (is.null(problem[[3]])) setdiff(names(data), response) else problem[[3]]
  data <- na.omit(data[c(response, predictors)])
  names(data) <- c("y", paste0("x", seq_along(predictors)))
  set.seed(seed)
  rows <- createDataPartition(data$y, p = 0.75, list = FALSE)[, 1]
  set.seed(seed)
  fit <- train(y ~ ., data[rows, ], method = "rpart", tuneLength = 6,
               trControl = trainControl("cv", number = 7))
  set.seed(seed)
  pooled <- train(y ~ ., data[rows[1:60], ], method = "rpart", tuneGrid = data.frame(cp = 0.1),
                  trControl = trainControl("LOOCV"))
  list(data = problem[[1]], response = response, predictors = predictors, seed = seed,
       train_rows = unname(rows) - 1L, holdouts = unname(lapply(fit$control$indexOut, `-`, 1L)),
       cp = rev(fit$results$cp), score = rev(fit$results[[fit$metric]]),
       loocv = pooled$results[[pooled$metric]])
}
write_json(Map(describe, problems, seq_along(problems)), "other_data.json",
           auto_unbox = TRUE, digits = NA)

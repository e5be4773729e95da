"""Where the grower's kernels find things in its tables, which `plan.tables_for` sizes."""

# nodes: a tree's root is the node of its own number. Siblings are neighbours, the left one first.
FEATURE, CHILD, THRESHOLD, ROWS = range(4)  # CHILD is 0 at a leaf; THRESHOLD holds a float32
NODE_WIDTH = 4
LINK = 0  # FEATURE and CHILD as one int64

# records: one for each node that was opened for splitting.
NODE = 0
START = 1  # its rows are COUNT entries from here
COUNT = 2
DEPTH = 3
KEY = 4  # of its random draws
STORE = 5  # which histogram in `store` it has, or -1
LEFT_MOST = 6  # the highest float key that went left
RIGHT_LEAST = 7  # the lowest that went right
PARENT_STORE = 8  # if not -1, its histogram is this one less its sibling's, which follows its own
RECORD_WIDTH = 9

# facts: beside each record. Regression targets are summed as integers, so that the order of
# threads cannot change a result.
PURITY = 0
WEIGHT = 1
CENTRE = 2  # the search sums (target - CENTRE) * SCALE
SCALE = 3
MEAN = 4  # of those scaled targets
SLACK = MEAN  # in its place for classes: how far below the best a float32 gain may be and yet win
GRAIN = 5  # its children's moments are in units of 1 / GRAIN
FACT_WIDTH = 6

# moments: what a regression node holds in place of class counts.
MASS, SUM, CURVATURE, HIGHEST, LOWEST = range(5)  # the last two: biased keys, LOWEST negated
MOMENT_WIDTH = 5

# found: the best split of each group of features of each open node.
SCORE, ON_FEATURE, CUT = range(3)
FOUND_WIDTH = 3

# counters
PLANTED = 0  # trees
GROWING = 1  # those of them whose first level has begun
OPENED = 2  # records
LEVEL_START, LEVEL_END = 3, 4  # the records of the level being split
LEVELS = 5  # begun so far, over all trees
LEVEL_STORES, STALE_STORES = 6, 7  # how many histograms this level stores, and the one before did
PIECES_TO_MOVE = 8
PIECES_QUEUED = 9
EXACT_QUEUED = 10  # this and those after it are reset once a level has been searched
BINNED_QUEUED = 11
CHUNKS_QUEUED = 12
STORED_QUEUED = 13
ITEMS_TAKEN = 14  # one for each of the two launches of the binned search
COUNTER_COUNT = 16

# Criteria. NEWTON splits as SQUARED_ERROR does, and its leaves hold a Newton step of the log loss.
GINI, ENTROPY, SQUARED_ERROR, NEWTON = range(4)

# The channels of a regression histogram; a class histogram has one for each class.
WEIGHT_CHANNEL, LOW_WORD_CHANNEL, HIGH_WORD_CHANNEL = range(3)
REGRESSION_CHANNELS = 3

# What a node's key is drawn with, after 0 and 1 for the keys of its children.
FOR_ORDER, FOR_TIES, FOR_CUTS, FOR_ROWS = range(2, 6)

# rules: the fields of `Rules`, in order.
(
    CRITERION,
    MAX_DEPTH,
    MIN_SPLIT,
    MIN_LEAF,
    DRAWN,
    RANDOM_CUTS,
    CHANNELS,
    ROW_CHANNEL,
    SLOTS,
    GROUP,
    SUBTRACTS,
    EXACT_ROWS,
    CHUNK_ROWS,
    PIECE_ROWS,
) = range(14)
